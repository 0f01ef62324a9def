-- Runs the script's file once for each mark that the hub sends, and ends its output with that mark.
local path, marks, out = arg[1], io.stdin, io.stdout

-- A script that reads must get the end of a file, and not wait for the next mark.
io.stdin = io.open("/dev/null")
io.input(io.stdin)

for mark in marks:lines() do
  local script, problem = loadfile(path)
  local succeeded = false
  if script then
    succeeded, problem = xpcall(script, function(raised)
      io.stderr:write(debug.traceback(tostring(raised), 2), "\n")
      return raised
    end)
  end
  local ending = succeeded and "0" or "1 " .. tostring(problem):gsub("%s+", " ")
  out:write(mark, " ", ending, "\n")
  out:flush()
end

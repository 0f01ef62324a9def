(module
  (table 0 funcref)
  (func $grow (drop (table.grow (ref.null func) (i32.const 20000000))))
  (start $grow))

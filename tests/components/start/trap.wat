(module
  (func $fail unreachable)
  (start $fail))

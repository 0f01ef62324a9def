;; 200 MiB each: one fits the limit, and their sum does not.
(module (memory 3200) (memory 3200) (memory 3200))

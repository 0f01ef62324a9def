"""The benchmark, which `scripts/bench` runs. It is not a test: it reports and asserts no speed."""

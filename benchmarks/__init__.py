"""Speed and quality measurements; doc/benchmarks.rst says how to run them."""

"""The sections of bench.py. Each module has a function run(bench)."""

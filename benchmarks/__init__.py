"""The benchmark suite. README.md says how to run it."""

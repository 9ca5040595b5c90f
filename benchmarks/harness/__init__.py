"""What the benchmarks share: a client, a daemon, checks and tables."""

"""What the benchmarks share: environments, timers, servers, load tests and tables of results."""

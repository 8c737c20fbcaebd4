"""Everything that runs on a node: devices, runners and built-in benchmarks."""

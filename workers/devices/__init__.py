"""Finding devices, and driving them from inside a runner."""

"""The interpreter that has Halide, and the pytest plug-ins that run tests in it."""

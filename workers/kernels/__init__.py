"""The built-in benchmarks, one to a module. Importing one does not import Halide."""

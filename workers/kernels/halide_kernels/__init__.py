"""Each built-in's Halide algorithm, with a schedule for each kind of device.

Every module has `build(kind, target, **options)`, which returns a pipeline and its arguments.
Halide lists dimensions innermost first, the reverse of NumPy's axes.
"""

"""The built-ins for CPUs and DSPs. One source serves every target, through its vector width.

Only `loaders` and `limits` are imported in a round. The kernels run in the compiler's process.
"""

"""Each built-in's Triton kernels. `loaders` chooses their block sizes without importing Triton.

Every grid is one-dimensional, since CUDA allows only 65,535 programs along y and z. Offsets count
elements, so int32 holds them at the largest sizes; Triton scales them to bytes in 64 bits.
"""

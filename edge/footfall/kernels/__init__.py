"""Compiling with numba, and the cache of compiled kernels."""

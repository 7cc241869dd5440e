"""SIMD for numba: 32 pixels at a time, as generic LLVM vectors that compile for any processor."""

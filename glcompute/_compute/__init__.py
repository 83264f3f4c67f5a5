"""Devices, arrays, images, argument binding and kernels."""

"""The stream model: one function, run on every element of equally long arrays of 4-vectors."""

from .kernel import StreamKernel

__all__ = ["StreamKernel"]

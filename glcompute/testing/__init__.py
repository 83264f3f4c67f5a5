"""Assertions for what shaders compute. They work with pytest, and without it."""

from ._arrays import assert_close, assert_equal
from ._images import assert_image_matches

__all__ = ["assert_close", "assert_equal", "assert_image_matches"]

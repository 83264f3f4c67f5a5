"""Errors, index spaces and block layouts. Nothing here needs OpenGL."""

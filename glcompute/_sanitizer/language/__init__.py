"""GLSL as a typed syntax tree."""

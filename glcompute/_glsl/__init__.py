"""GLSL as text: tokens, preprocessing, dialects, declarations and driver logs."""

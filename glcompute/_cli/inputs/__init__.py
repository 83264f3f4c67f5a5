"""From the NAME=VALUE words of `glcompute run` to arrays of the shader's own types."""

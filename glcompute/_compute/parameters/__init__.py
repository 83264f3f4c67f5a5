"""One module for each kind of argument that a shader takes."""

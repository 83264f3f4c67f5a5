#version 430
// Reads a double that follows a float in a uniform struct. Mesa looks for it in the wrong place.
layout(local_size_x = 1) in;
layout(std430) buffer Counts { uint asked; uint done; };
struct Mixed { float first; double second; };
uniform Mixed mixed = Mixed(0.0, 1.0lf);

void main() {
    done = uint(mixed.first + float(mixed.second)) * asked;
}

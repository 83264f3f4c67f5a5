// A scene to start from. Run it with `glcompute play`, change a number, and save.
#version 430
layout(local_size_x = 8, local_size_y = 8) in;

// What the window shows. Pixel (0, 0) is at the bottom left, and colours run from 0 to 1.
layout(rgba32f) writeonly uniform image2D screen;

// The playground fills these in. It also has delta_time, frame, and keys: `uniform bool key_a;`.
uniform float time;       // In seconds
uniform vec2 resolution;  // In pixels
uniform vec4 mouse;       // x and y in pixels, then 1 or 0 for the left and the right button

// Every other uniform gets a control in the panel.
uniform float rings = 24.0;               // How tightly the waves are packed
uniform vec3 tint = vec3(1.0, 0.5, 0.2);  // The colour of the crests
#pragma scene slider rings range(1, 100)
#pragma scene color tint

// This runs once for each pixel of each frame.
void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 centre = mouse.z > 0.0 ? mouse.xy : resolution / 2.0;
    float radius = distance(vec2(pixel), centre) / resolution.y;
    float wave = 0.5 + 0.5 * sin(radius * rings - 3.0 * time);
    vec3 color = mix(vec3(0.03, 0.05, 0.15), tint, wave * exp(-1.5 * radius));
    imageStore(screen, pixel, vec4(color, 1.0));
}

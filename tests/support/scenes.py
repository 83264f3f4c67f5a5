"""Small scenes for the playground's tests."""

import glcompute as glc

SCREEN = "layout(rgba32f) uniform image2D screen;"


def source(color="vec4(0)", declarations=""):
    """A scene that paints `color`, in which `pixel` is the invocation's pixel."""
    return (
        f"{SCREEN}\n{declarations}\n"
        "void main() {\n"
        "    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);\n"
        f"    imageStore(screen, pixel, {color});\n"
        "}\n"
    )


def painting(color, declarations="", **options):
    return glc.Scene(source(color, declarations), **{"resolution": (4, 3), **options})


def scene(text, **options):
    """The screen is declared on the first line of `text`."""
    return glc.Scene(f"{SCREEN} {text}", **{"resolution": (4, 3), **options})


def corner(scene):
    """The value of pixel (0, 0)."""
    return scene["screen"].numpy()[0, 0].tolist()

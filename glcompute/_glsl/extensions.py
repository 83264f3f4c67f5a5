"""Fitting a shader's version and extensions to what the driver offers."""

from __future__ import annotations

import re
from dataclasses import replace

from .code import Code, Extension, Target
from .declarations import parse_declarations
from .tokens import Token

COMPUTE_VERSION = 430

# Core in desktop GLSL 4.30, or translated away by glcompute.
_BUILT_IN = re.compile(
    r"GL_GOOGLE_(include_directive|cpp_style_line_directive)"
    r"|GL_ARB_shading_language_include|GL_KHR_vulkan_glsl"
    r"|GL_EXT_(debug_printf|control_flow_attributes|nonuniform_qualifier|scalar_block_layout"
    r"|samplerless_texture_functions|shader_implicit_conversions"
    r"|shader_non_constant_global_initializers)"
    r"|GL_(OES|EXT)_(shader_image_atomic|texture_buffer|texture_cube_map_array|gpu_shader5"
    r"|shader_io_blocks)|GL_NV_image_formats|GL_ANDROID_extension_pack_es31a"
)
# What GLSL 4.60 added, and the extension that has it with the suffix ARB.
_GLSL_460 = dict.fromkeys(
    ("anyInvocation", "allInvocations", "allInvocationsEqual"), "GL_ARB_shader_group_vote"
) | {
    f"atomicCounter{name}": "GL_ARB_shader_atomic_counter_ops"
    for name in ("Add", "Subtract", "Min", "Max", "And", "Or", "Xor", "Exchange", "CompSwap")
}


def is_built_in(extension: str) -> bool:
    return bool(_BUILT_IN.fullmatch(extension))


def _lacks(target: Target, feature: str, at: Token) -> Exception:
    return at.error(
        f"the driver ({target.renderer}) lacks {feature}",
        "run it on a device that has it; `glcompute info` lists the devices",
    )


def fit_to_driver(code: Code, target: Target) -> Code:
    """Choose the desktop GLSL version to compile as, and keep the extensions that exist here."""
    extensions: dict[str, Extension] = {}
    lacking = []
    for name, extension in code.extensions.items():
        if is_built_in(name):
            continue
        if target.has_extension(name):
            extensions[name] = extension
        elif extension.behavior == "require" and extension.at:
            raise _lacks(target, f"the extension {name}", extension.at)
        else:
            lacking.append(name)
    # GLSL ES 3.1 has functions that desktop GLSL gained in 4.50.
    version = min(code.version if code.version >= COMPUTE_VERSION else 450, target.glsl_version)
    tokens = list(code.tokens)
    if version < 460 and not _GLSL_460.keys().isdisjoint(code.names):
        own = {declaration.name for declaration in parse_declarations(tokens)}
        for index, token in enumerate(tokens[:-1]):
            needed = _GLSL_460.get(token.text)
            if needed and token.text not in own and tokens[index + 1].text == "(":
                if not target.has_extension(needed):
                    raise _lacks(target, f"{token.text}, which is GLSL 4.60", token)
                extensions[needed] = Extension("require", token)
                tokens[index] = token._replace(text=f"{token.text}ARB")
    return replace(code, tokens=tokens, version=version, extensions=extensions, lacking=lacking)

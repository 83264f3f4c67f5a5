"""Checks that come before any reading of declarations: characters, brackets and nesting."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from . import limits
from .tokens import CLOSERS, OPENERS, Token

_LONGEST_WORD = 1024
_OTHER_LANGUAGES = {"numthreads": "HLSL", "workgroup_size": "WGSL", "__kernel": "OpenCL C"}
_OTHER_LANGUAGES |= {"__global__": "CUDA", "thread_position_in_grid": "Metal"}


def _stray(token: Token, tokens: Sequence[Token]) -> Exception:
    character = token.text[0]
    if character == '"':
        return token.error("this string is never closed")
    name = unicodedata.name(character, "a control character").lower()
    return token.error(
        f"the character U+{ord(character):04X} ({name}) cannot stand here in GLSL",
        language_hint(tokens) or "retype it; text pasted from a page often has look-alikes",
    )


def language_hint(tokens: Sequence[Token]) -> str:
    for token in tokens:
        if token.text in _OTHER_LANGUAGES:
            return f"this looks like {_OTHER_LANGUAGES[token.text]}; glcompute runs GLSL"
    return ""


def check_wellformed(tokens: Sequence[Token]) -> None:
    opened: list[tuple[Token, int]] = []
    chain = 0
    for token in tokens:
        text = token.text
        if token.kind == "stray" or text in ("#", "##"):
            raise _stray(token, tokens)
        if text in OPENERS:
            opened.append((token, chain))
            if len(opened) > limits.NESTING:
                raise token.error(f"brackets are nested past the limit of {limits.NESTING}")
        elif text in CLOSERS:
            if not opened:
                raise token.error(f"this '{text}' closes nothing")
            opener, chain = opened.pop()
            if OPENERS[opener.text] != text:
                raise opener.error(
                    f"this '{opener.text}' is not closed before the '{text}' on line {token.line}"
                )
            chain = 0 if text == "}" else chain + 1
        elif text in (";", ","):
            chain = opened[-1][1] if opened else 0
        elif token.kind == "symbol":
            chain += text != "."
        elif len(text) > _LONGEST_WORD and token.kind != "string":
            raise token.error(f"a name or number is limited to {_LONGEST_WORD} characters")
        if chain > limits.CHAINED_OPERATORS:
            raise token.error(
                f"this expression is past the limit of {limits.CHAINED_OPERATORS:,} operators",
                "split it into several statements",
            )
    if opened:
        raise opened[-1][0].error(f"this '{opened[-1][0].text}' is never closed")

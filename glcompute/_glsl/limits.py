"""How large and how deeply nested a shader may be. docs/sources.md states these."""

SOURCE_BYTES = 4 << 20
TOKENS = 2_000_000
INCLUDE_DEPTH = 64
INCLUDES = 10_000
MACRO_TOKENS = 1_000_000
NESTING = 200
# Drivers recurse over expression trees, and a long enough chain overflows their stack.
CHAINED_OPERATORS = 2_000

"""How large a blueprint may be. Each limit is checked before the work that it bounds is done."""

BYTES = 4 * 2**20
MODULES = 5_000
NESTING = 100
NODES = 1_000_000
TEXT_AFTER_ALIASES = 64 * 2**20
EXPRESSION_TOKENS = 50_000
EXPRESSIONS_IN_STRING = 10_000
ERRORS = 1_000
FAULTY_TEXT = 2**19  # characters of strings whose expressions do not parse


class LimitError(Exception):
    """The message names the limit."""

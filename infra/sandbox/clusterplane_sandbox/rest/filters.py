"""The filter language of Logging, Cloud Build and Compute lists: comparisons, AND, OR, NOT and parentheses."""

import json
import operator
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from clusterplane_sandbox.rest import errors, values
from clusterplane_sandbox.rest.values import Json

Test = Callable[[Json], bool]

QUOTED = r'"(?:\\.|[^"\\])*"'
TOKEN = re.compile(
    rf"(?P<field>\w(?:[\w./-]|{QUOTED})*)(?P<operator>\s*(?:=~|!~|!=|>=|<=|[=:<>])\s*|\s+(?:eq|ne)\s+)"
    rf"(?P<value>{QUOTED}|'[^']*'|[^\s()]+)|[()-]|{QUOTED}|[^\s()]+"
)
ORDERINGS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
NEGATIONS = {"!=": "=", "!~": "=~", "ne": "eq"}
SEVERITIES = ["DEFAULT", "DEBUG", "INFO", "NOTICE", "WARNING", "ERROR", "CRITICAL", "ALERT", "EMERGENCY"]


def parse(text: str) -> Test:
    tokens = list(TOKEN.finditer(text))
    test = _all_of(tokens)
    if tokens:
        raise errors.invalid(f"Invalid filter: unexpected '{tokens[0][0]}'.")
    return test


def _take(tokens: list[re.Match[str]], *words: str) -> bool:
    return bool(tokens and tokens[0][0] in words and tokens.pop(0))


def _all_of(tokens: list[re.Match[str]]) -> Test:
    tests = []
    while tokens and tokens[0][0] != ")":
        _take(tokens, "AND")
        tests.append(_any_of(tokens))
    return lambda item: all(test(item) for test in tests)


def _any_of(tokens: list[re.Match[str]]) -> Test:
    """OR binds tighter than AND in this language."""
    tests = [_term(tokens)]
    while _take(tokens, "OR"):
        tests.append(_term(tokens))
    return lambda item: any(test(item) for test in tests)


def _term(tokens: list[re.Match[str]]) -> Test:
    if _take(tokens, "NOT", "-"):
        negated = _term(tokens)
        return lambda item: not negated(item)
    if _take(tokens, "("):
        group = _all_of(tokens)
        if _take(tokens, ")"):
            return group
    if not tokens or not tokens[0]["field"]:
        raise errors.invalid("Invalid filter: expected a comparison such as name=value.")
    token = tokens.pop(0)
    path = [_unquoted(part) for part in re.findall(rf"{QUOTED}|[^.]+", token["field"])]
    sign, wanted = token["operator"].strip(), _unquoted(token["value"])
    positive = NEGATIONS.get(sign, sign)
    return lambda item: any(_holds(found, positive, wanted) for found in _at(item, path)) != (sign in NEGATIONS)


def _unquoted(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text[0] in "\"'" else text


def _at(value: Any, path: list[str]) -> list[str]:
    """Every value at `path`, as text; a list stands for each of its items."""
    if isinstance(value, list):
        return [found for item in value for found in _at(item, path)]
    if not path:
        return [] if value is None else [value if isinstance(value, str) else json.dumps(value)]
    if not isinstance(value, dict):
        return []
    return _at(value.get(path[0], value.get(values.camel_case(path[0]))), path[1:])


def _holds(found: str, sign: str, wanted: str) -> bool:
    match sign:
        case "=":
            return found.startswith(wanted[:-1]) if wanted.endswith("*") else found == wanted
        case ":":
            return wanted == "*" or wanted.lower() in found.lower()
        case "=~":
            return re.search(wanted, found) is not None
        case "eq":
            return re.fullmatch(wanted, found) is not None
    return bool(ORDERINGS[sign](_rank(found), _rank(wanted)))


def _rank(text: str) -> float:
    if text in SEVERITIES:
        return SEVERITIES.index(text)
    try:
        return datetime.fromisoformat(text).timestamp() if "-" in text[1:] else float(text)
    except ValueError:
        raise errors.invalid(f"Invalid filter: '{text}' is not a number, a time or a severity.") from None

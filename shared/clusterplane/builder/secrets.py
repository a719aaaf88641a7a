"""Keeps tokens and sensitive values out of everything that a build reports."""

import os
import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(r"\bya29\.[\w.-]+|(?<=Bearer )[\w.~+/=-]{8,}")
# A shorter value cannot be told from ordinary text.
_SHORTEST = 6


class Secrets:
    def __init__(self) -> None:
        self._known: list[str] = []
        self.learn(os.environ.get("GOOGLE_OAUTH_ACCESS_TOKEN"))

    def learn(self, value: Any) -> None:
        found = {text for text in _strings(value) if len(text) >= _SHORTEST}
        self._known = sorted({*self._known, *found}, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, "(sensitive)")
        return _TOKEN.sub("(sensitive)", text)

    def show_in(self, value: Any) -> bool:
        return any(self.hide(text) != text for text in _strings(value))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)

"""Collects findings, so that one pass reports them all."""

import itertools
import re
from collections.abc import Collection
from typing import NoReturn

from clusterplane.blueprint import limits, spelling
from clusterplane.findings import Finding, Position, Related

_QUOTED_LENGTH = 80
_LISTED = 8
_SEARCHED_LINES = 5000


class Stop(Exception):
    """The input cannot be read any further. Why is in the report."""


def quoted(text: object) -> str:
    """A user's text for a message: short, and on one line."""
    shown = str(text)
    shown = shown if len(shown) <= _QUOTED_LENGTH else f"{shown[:_QUOTED_LENGTH]}..."
    if not shown.isprintable():
        shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in shown)
    return f'"{shown}"'


def choices(word: str, candidates: Collection[str], otherwise: str) -> str:
    """A hint for a name that is not one of the candidates: the nearest, or all of them if they are few."""
    few = 0 < len(candidates) <= _LISTED
    listing = f"Choose from {', '.join(map(quoted, candidates))}." if few else otherwise
    return spelling.suggest(word, candidates) or listing


def source_lines(data: bytes) -> list[str]:
    """A file's lines, counted as the YAML parser counts them."""
    import json

    return re.split("\r\n|[\n\r\x85\u2028\u2029]", data.decode(json.detect_encoding(data), errors="replace"))


class Report:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.errors = 0
        self._faulty_text = 0
        self._findings: dict[Finding, None] = {}  # an alias repeats its anchor's findings
        self._lines: dict[str, list[str]] = {}

    @property
    def findings(self) -> list[Finding]:
        return sorted(self._findings, key=lambda finding: finding.position)

    def add(self, finding: Finding) -> None:
        if finding.level == "error" or len(self._findings) < limits.ERRORS:
            self._findings[finding] = None
        self.errors += finding.level == "error"
        if finding.level == "error" and self.errors == limits.ERRORS:
            message = f"Checking stopped at the limit of {limits.ERRORS:,} errors."
            self.stop("too-many-errors", message, "Mend these, and run it again.", finding.position)

    def error(self, rule: str, message: str, hint: str, position: Position, *related: Related) -> None:
        self.add(Finding(rule, "error", message, hint, position, related))

    def warning(self, rule: str, message: str, hint: str, position: Position, *related: Related) -> None:
        self.add(Finding(rule, "warning", message, hint, position, related))

    def stop(self, rule: str, message: str, hint: str, position: Position) -> NoReturn:
        self.error(rule, message, hint, position)
        raise Stop

    def count_faulty(self, text: str, position: Position) -> None:
        """Reading on finds more errors, but must not make the user wait long for a refusal that is certain."""
        self._faulty_text += len(text)
        if self._faulty_text > limits.FAULTY_TEXT:
            message = f"Checking stopped at the limit of {limits.FAULTY_TEXT // 1024} KiB of faulty strings."
            self.stop("too-many-errors", message, "Mend these, and run it again.", position)

    def past_limit(self, message: object, position: Position) -> NoReturn:
        hint = "Make it smaller: split the blueprint, or move bulky data to a file that ghpc_stage names."
        self.stop("limit-exceeded", str(message), hint, position)

    def line(self, position: Position) -> str:
        return "".join(self._lines_of(position.file)[position.line - 1 : position.line])

    def within(self, start: Position, *spellings: str, skip: int = 0) -> Position:
        """Where a part of the string at `start` is written, which in a script is many lines further on."""
        lines = self._lines_of(start.file)[start.line - 1 : start.line - 1 + _SEARCHED_LINES]
        whole_word = r"(?![\w-])"
        pattern = re.compile("|".join(re.escape(text[:200]) + whole_word * text[-1:].isalnum() for text in spellings))
        places = (
            Position(start.file, start.line + offset, found.start() + 1)
            for offset, line in enumerate(lines)
            for found in pattern.finditer(line, 0 if offset else start.column - 1)
        )
        return next(itertools.islice(places, skip, None), start)

    def _lines_of(self, file: str) -> list[str]:
        if file not in self._lines:
            self._lines[file] = source_lines(self.files.get(file, b""))
        return self._lines[file]

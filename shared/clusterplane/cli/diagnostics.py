"""Prints findings as a compiler does: the rule, the source line with a caret, the other places, and the remedy."""

import functools
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from clusterplane.blueprint import limits
from clusterplane.blueprint.report import source_lines
from clusterplane.findings import Finding, Position, Related

ReadLine = Callable[[str, int], str | None]

_WIDTH = 140  # of the part of a line that is shown
_MAX_TEXT = 1000
_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "frame": "34", "bold": "1"}


def show(findings: Iterable[Finding], read_line: ReadLine | None = None) -> None:
    """To stderr. Source lines come from the files that the findings name, unless `read_line` gives them."""
    read_line = read_line or _line_reader()
    for finding in findings:
        print(*_lines(finding, read_line), "", sep="\n", file=sys.stderr)


def tally(findings: Iterable[Finding]) -> str:
    """Such as "2 errors, 1 warning"."""
    levels = [finding.level for finding in findings]
    counts = {level: levels.count(level) for level in sorted(set(levels))}
    return ", ".join(f"{count} {level}{'s' * (count > 1)}" for level, count in counts.items())


def finding_from_json(data: Mapping[str, Any]) -> Finding:
    def position(place: Mapping[str, Any]) -> Position:
        return Position(place["file"], place["line"], place["column"])

    related = tuple(Related(position(each), each["note"]) for each in data.get("related", ()))
    return Finding(data["rule"], data["level"], data["message"], data["hint"], position(data), related)


def _lines(finding: Finding, read_line: ReadLine) -> Iterator[str]:
    width = max(len(str(place.line)) for place in (finding.position, *(each.position for each in finding.related)))
    yield _styled(f"{finding.level}[{finding.rule}]", finding.level) + _styled(f": {_safe(finding.message)}", "bold")
    yield from _excerpt(finding.position, width, finding.level, "", read_line)
    for position, note in finding.related:
        yield from _excerpt(position, width, "note", _safe(note), read_line)
    if finding.hint:
        yield f"{' ' * width} {_styled('=', 'frame')} {_styled('help', 'bold')}: {_safe(finding.hint)}"


def _excerpt(position: Position, width: int, style: str, note: str, read_line: ReadLine) -> Iterator[str]:
    file, number, column = position
    line, gap = read_line(file, number), " " * width
    # A value from the command line has a name but no lines.
    place = _safe(file) if line is None and (number, column) == (1, 1) else f"{_safe(file)}:{number}:{column}"
    yield f"{gap}{_styled('-->', 'frame')} {place}" + (f": {note}" if note and not line else "")
    if not line:
        return
    start = max(0, min(column - 1 - _WIDTH // 3, len(line) - _WIDTH))
    before = "..." * (start > 0) + _safe(line[start : column - 1])
    rest = _safe(line[column - 1 : start + _WIDTH])
    word = re.match(r"""\$\((?:[^()]|\([^()]*\))*\)|"[^"]*"|'[^']*'|[^\s,:\[\]{}()]+|.?""", rest)
    marks = ("-" if note else "^") * max(1, _columns(word[0] if word else ""))
    yield f"{_styled(f'{number:{width}} |', 'frame')} {before}{rest}{'...' * (len(line) > start + _WIDTH)}"
    yield f"{gap} {_styled('|', 'frame')} {' ' * _columns(before)}{_styled(f'{marks} {note}'.rstrip(), style)}"


def _safe(text: str) -> str:
    """Short, and with nothing that a terminal would obey."""
    text = text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}..."
    return "".join(each if each.isprintable() else "→" if each == "\t" else "\ufffd" for each in text)


def _columns(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") - bool(unicodedata.combining(each)) for each in text)


def _styled(text: str, style: str) -> str:
    is_coloured = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if is_coloured else text


def _line_reader() -> ReadLine:
    @functools.cache
    def lines(name: str) -> list[str]:
        try:
            if not Path(name).is_file():
                return []
            with Path(name).open("rb") as file:
                return source_lines(file.read(limits.BYTES))
        except OSError:
            return []

    return lambda name, number: next(iter(lines(name)[number - 1 : number]), None)

"""Finds the name that a misspelt one was meant to be."""

from collections.abc import Iterable

_MAX_EDITS = 3
_MAX_LENGTH = 200
_SHORTLIST = 20


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    if len(word) > _MAX_LENGTH:
        return None
    pairs = _letter_pairs(word)
    similar = [each for each in candidates if abs(len(each) - len(word)) <= _MAX_EDITS]
    # Edit distance is slow, and a blueprint may have thousands of ids.
    shortlist = sorted(similar, key=lambda each: len(pairs ^ _letter_pairs(each)))[:_SHORTLIST]
    best = min(shortlist, key=lambda each: _edits(word, each), default=None)
    return best if best is not None and _edits(word, best) <= _MAX_EDITS else None


def suggest(word: str, candidates: Iterable[str]) -> str:
    """A spelling hint, or "" if nothing is close."""
    best = nearest(word, candidates)
    return f'Did you mean "{best}"?' if best else ""


def _letter_pairs(word: str) -> set[tuple[str, str]]:
    return set(zip(f" {word}".lower(), f"{word} ".lower(), strict=False))


def _edits(left: str, right: str) -> int:
    row = list(range(len(right) + 1))
    for count, letter in enumerate(left.lower(), 1):
        above, row = row, [count]
        for index, other in enumerate(right.lower()):
            row.append(min(above[index] + (letter != other), above[index + 1] + 1, row[index] + 1))
    return row[-1]

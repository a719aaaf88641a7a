"""Why a YAML file cannot be read: a syntax error, put in the user's terms, or a limit."""

import re
from typing import Any, NoReturn

import yaml

from clusterplane.blueprint import limits
from clusterplane.blueprint.report import Report, Stop
from clusterplane.findings import Position, Related

_SYNTAX_HINTS = {
    "mapping values are not allowed": 'Quote a value that holds ": ", and indent each key like its neighbours.',
    "found unknown escape": "Use single quotes, or write a backslash twice.",
    "unexpected end of stream": "Close the quotes.",
    "could not find expected ':'": 'Write it as "key: value".',
    "cannot start any token": "Quote the value.",
}


def _position(name: str, mark: Any) -> Position:
    return Position(name, mark.line + 1, mark.column + 1)


def explain(error: yaml.MarkedYAMLError, name: str, report: Report) -> NoReturn:
    position = _position(name, error.problem_mark)
    line, problem = report.line(position), error.problem or ""
    if "nesting depth" in problem:  # libyaml's own limit, which it can meet while looking ahead
        report.past_limit(_limit_passed(0, 0), position)
    if "\t" in line[: len(line) - len(line.lstrip(" \t-"))] or "tab character" in problem:
        message, tab = "This line is indented with a tab, which YAML does not allow.", line.find("\t") + 1
        report.stop("tab-indentation", message, "Indent with spaces.", position._replace(column=tab or 1))
    if pasted := _pasted_near(position, report):
        message = "The file has a Markdown fence or a no-break space, as text pasted from a web page often does."
        report.stop("invalid-yaml", message, "Remove the fence, or type an ordinary space.", pasted)
    hints = (hint for cause, hint in _SYNTAX_HINTS.items() if cause in problem)
    hint = next(hints, "Check the indentation, quotes and brackets here and just above.")
    opening = _position(name, error.context_mark) if error.context_mark else position
    if "end of stream" in problem or "expected ':'" in problem:
        position = opening
    related = [Related(opening, error.context or "")] if opening.line != position.line else []
    report.error("invalid-yaml", f"This is not valid YAML: {problem}.", hint, position, *related)
    raise Stop


def _pasted_near(fault: Position, report: Report) -> Position | None:
    """The parser notices these only on a later line."""
    for number in range(fault.line, max(0, fault.line - 4), -1):
        if found := re.search("^```|^ *\\xa0|[:-]\\xa0", report.line(fault._replace(line=number))):
            return Position(fault.file, number, found.end())
    return None


def check_size(data: bytes, name: str, report: Report, documents: int) -> None:
    """Refuse a document that is past a limit once its aliases are written out, without building any of it."""
    nodes = text = deepest = 0
    open_collections: list[tuple[str | None, int, int, int]] = []  # the anchor, and the three counts at the start
    anchors: dict[str | None, tuple[int, int, int]] = {}  # nodes, text and height
    max_nodes, max_text, max_depth = limits.NODES, limits.TEXT_AFTER_ALIASES, limits.NESTING
    event: Any
    for event in iter(yaml.CSafeLoader(data).get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            nodes, text = nodes + 1, text + len(event.value)
            if event.anchor:
                anchors[event.anchor] = (1, len(event.value), 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            open_collections.append((event.anchor, nodes, text, deepest))
            nodes, deepest = nodes + 1, len(open_collections)
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            anchor, nodes_before, text_before, deepest_before = open_collections.pop()
            anchors[anchor] = (nodes - nodes_before, text - text_before, deepest - len(open_collections))
            deepest = max(deepest, deepest_before)
        elif kind is yaml.AliasEvent:
            size, length, height = anchors.get(event.anchor, (1, 0, 0))
            nodes, text, deepest = nodes + size, text + length, max(deepest, len(open_collections) + height)
        elif kind is yaml.DocumentEndEvent and not (documents := documents - 1):
            return
        if nodes > max_nodes or text > max_text or deepest > max_depth:
            report.past_limit(_limit_passed(nodes, text), _position(name, event.start_mark))


def _limit_passed(nodes: int, text: int) -> str:
    if nodes > limits.NODES:
        return f"With its aliases written out, the file has more than the limit of {limits.NODES:,} nodes."
    if text > limits.TEXT_AFTER_ALIASES:
        megabytes = limits.TEXT_AFTER_ALIASES // 2**20
        return f"With its aliases written out, the file has more text than the limit of {megabytes} MiB."
    return f"The file's nesting is deeper than the limit of {limits.NESTING}."

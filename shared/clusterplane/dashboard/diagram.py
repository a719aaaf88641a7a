"""Lays out a deployment's modules in columns, each to the right of those that it uses."""

import graphlib
import statistics
from typing import NamedTuple

from clusterplane.cloud.control_plane import Reply

BOX_WIDTH, BOX_HEIGHT = 188, 46
COLUMN_GAP, ROW_GAP = 48, 16


class Box(NamedTuple):
    id: str
    source: str
    group: str
    x: float
    y: float


class Diagram(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    paths: list[str]  # SVG path data, one for each use


def lay_out(modules: list[Reply]) -> Diagram:
    by_id = {module["id"]: module for module in modules}
    uses = {name: [used for used in module["uses"] if used in by_id] for name, module in by_id.items()}
    columns = _columns(uses)
    height = max(map(len, columns), default=0) * (BOX_HEIGHT + ROW_GAP) - ROW_GAP
    boxes: dict[str, Box] = {}
    for index, column in enumerate(columns):
        # Level with what it uses, so that few lines cross.
        column.sort(key=lambda name: statistics.fmean([boxes[used].y for used in uses[name] if used in boxes] or [0]))
        top = (height + ROW_GAP - len(column) * (BOX_HEIGHT + ROW_GAP)) / 2
        for row, name in enumerate(column):
            x, y = index * (BOX_WIDTH + COLUMN_GAP), top + row * (BOX_HEIGHT + ROW_GAP)
            boxes[name] = Box(name, by_id[name]["source"], by_id[name]["group"], x, y)
    paths = [_curve(boxes[used], boxes[name]) for name in uses for used in uses[name]]
    return Diagram(len(columns) * (BOX_WIDTH + COLUMN_GAP) - COLUMN_GAP, height, list(boxes.values()), paths)


def _columns(uses: dict[str, list[str]]) -> list[list[str]]:
    remaining = {name: set(used) for name, used in uses.items()}
    while True:
        sorter = graphlib.TopologicalSorter(remaining)
        try:
            sorter.prepare()
            break
        except graphlib.CycleError as error:
            # Terraform lets two modules use each other's outputs. Such a line is drawn, but orders nothing.
            used, user, *_ = error.args[1]
            remaining[user].discard(used)
    place = {name: index for index, name in enumerate(uses)}
    columns = []
    while ready := sorter.get_ready():
        columns.append(sorted(ready, key=place.__getitem__))
        sorter.done(*ready)
    return columns


def _curve(start: Box, end: Box) -> str:
    x1, y1, x2, y2 = start.x + BOX_WIDTH, start.y + BOX_HEIGHT / 2, end.x, end.y + BOX_HEIGHT / 2
    bend = max(COLUMN_GAP, x2 - x1) * 0.6
    return f"M{x1:g},{y1:g} C{x1 + bend:g},{y1:g} {x2 - bend:g},{y2:g} {x2:g},{y2:g}"

"""Rows in aligned columns."""

from collections.abc import Iterable, Sequence

import click


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [["-" if cell in (None, "") else " ".join(str(cell).split()) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())

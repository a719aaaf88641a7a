"""A blueprint's values before evaluation, each with the place where it was written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from clusterplane.blueprint.hcl.values import Reference, Unknown
from clusterplane.findings import Position


class Expression(NamedTuple):
    """HCL in Terraform's namespace (`var.x`, `module.id.out`), known to parse."""

    text: str
    references: tuple[Reference, ...]


class Node(NamedTuple):
    """A value and its position. `Unknown` stands where an error has already been reported."""

    value: bool | int | float | str | list[Node] | dict[str, Node] | Expression | Unknown | None
    position: Position
    key_position: Position | None = None

    @property
    def key(self) -> Position:
        """Where the name of this map entry is written."""
        return self.key_position or self.position

    def leaves(self) -> Iterator[Node]:
        if isinstance(self.value, list | dict):
            for child in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from child.leaves()
        else:
            yield self

    def expressions(self) -> Iterator[tuple[Expression, Position]]:
        return ((leaf.value, leaf.position) for leaf in self.leaves() if isinstance(leaf.value, Expression))

    def references(self) -> Iterator[tuple[Reference, Position]]:
        return ((each, position) for expression, position in self.expressions() for each in expression.references)


class Name(NamedTuple):
    """A piece of literal text, such as an entry of `use`."""

    text: str
    position: Position


def referring(reference: Reference, position: Position) -> Node:
    return Node(Expression(str(reference), (reference,)), position)

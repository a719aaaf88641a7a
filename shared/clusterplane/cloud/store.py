"""The contract of the document store, which Firestore and SQLite both keep.

A document is an opaque body with a few flat fields to query by. Every write is conditional, and the writes of one
commit happen together or not at all.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

Value = str | int | bool | datetime | None

# A write's `version` is one that was read, or one of these.
ABSENT = "absent"
ANY = "any"


class Conflict(Exception):
    """A document was not at the version that a write expected. Read it again and decide again."""


class Document(NamedTuple):
    id: str
    body: str
    version: str


class Write(NamedTuple):
    """Replaces a document, or deletes it when `body` is None."""

    collection: str
    id: str
    body: str | None
    fields: Mapping[str, Value]
    version: str


class Query(NamedTuple):
    """The shape of a query. Shapes are declared in `queries.json` files, from which Firestore's indexes are made."""

    collection: str
    equal: Sequence[str]
    order: str
    descending: bool


def declared_queries(path: Path) -> dict[str, Query]:
    return {name: Query(**shape) for name, shape in json.loads(path.read_bytes())["queries"].items()}


class Store(Protocol):
    def get(self, collection: str, id: str) -> Document | None: ...

    def commit(self, writes: Sequence[Write]) -> str:
        """Returns the new version of the first document written, or raises Conflict."""

    def find(
        self, query: Query, *equal: Value, limit: int, until: datetime | None = None, after: str | None = None
    ) -> list[Document]:
        """Documents whose `query.equal` fields have these values, ordered by `query.order` and then by id.

        `until` keeps those whose order field is a time at or before it. `after` is the id that the last page ended on.
        """

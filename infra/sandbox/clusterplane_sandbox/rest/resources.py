"""Everything that the simulated APIs hold, as JSON under `<api>/<resource name>`. It survives a restart."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from clusterplane_sandbox.rest import errors
from clusterplane_sandbox.rest.values import Json


class Resources:
    """Used from the event loop only, so a handler that does not await is atomic."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS resources (key TEXT PRIMARY KEY, body TEXT NOT NULL)"
        )

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        with self._database:
            self._database.execute("BEGIN")
            yield

    def find(self, key: str) -> Json | None:
        row = self._database.execute("SELECT body FROM resources WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def get(self, key: str) -> Json:
        body = self.find(key)
        if body is None:
            raise errors.not_found(key.partition("/")[2])
        return body

    def put(self, key: str, body: Json) -> Json:
        self._database.execute("REPLACE INTO resources VALUES (?, ?)", (key, json.dumps(body)))
        return body

    def require_absent(self, key: str) -> None:
        if self.find(key) is not None:
            raise errors.already_exists(key.partition("/")[2])

    def create(self, key: str, body: Json) -> Json:
        self.require_absent(key)
        return self.put(key, body)

    def discard(self, key: str) -> None:
        self._database.execute("DELETE FROM resources WHERE key = ?", (key,))

    def delete(self, key: str) -> Json:
        """Remove a resource that must exist, with all that belongs to it."""
        body = self.get(key)
        for owned in [key, *self.under(f"{key}/")]:
            self.discard(owned)
        return body

    def under(self, prefix: str, containing: str = "") -> dict[str, Json]:
        """The resources whose keys start with `prefix` and whose JSON holds `containing`, in key order."""
        rows = self._database.execute(
            "SELECT key, body FROM resources WHERE key >= ? AND key < ? AND instr(body, ?) ORDER BY key",
            (prefix, f"{prefix}\U0010ffff", containing),
        )
        return {key: json.loads(body) for key, body in rows}

    def children(self, collection: str) -> list[Json]:
        prefix = f"{collection}/"
        return [body for key, body in self.under(prefix).items() if "/" not in key.removeprefix(prefix)]

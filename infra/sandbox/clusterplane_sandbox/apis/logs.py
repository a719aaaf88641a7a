"""Cloud Logging: entries are written, and listed by filter."""

import contextlib
import json
import uuid
from collections.abc import Iterable
from datetime import datetime

from clusterplane_sandbox.rest import values
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json


class Logs:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def write(self, entry: Json) -> None:
        received = values.now()
        entry = {"timestamp": received, "insertId": uuid.uuid4().hex, **entry, "receiveTimestamp": received}
        owner = entry["logName"].partition("/logs/")[0]
        self._resources.put(f"logs/{owner}/{received}/{entry['insertId']}", entry)

    def collect(self, lines: Iterable[str], origin: Json) -> None:
        """Take in what a program printed. A line that is a JSON object becomes a structured entry."""
        for line in lines:
            self.write(origin | _payload(line.rstrip("\n")))

    @serves("logging.entries.write")
    def write_entries(self, call: Call) -> Json:
        common = {field: call.body[field] for field in ("logName", "resource", "labels") if field in call.body}
        for entry in call.body["entries"]:
            self.write(values.merged(common, entry))
        return {}

    @serves("logging.entries.list")
    def list_entries(self, call: Call) -> Json:
        entries = [
            entry for owner in call.body["resourceNames"] for entry in self._resources.under(f"logs/{owner}/").values()
        ]
        entries.sort(key=lambda entry: datetime.fromisoformat(entry["timestamp"]))
        return call.page("entries", reversed(entries) if "desc" in call.body.get("orderBy", "").lower() else entries)


def _payload(line: str) -> Json:
    with contextlib.suppress(ValueError):
        if isinstance(fields := json.loads(line), dict):
            return {"severity": fields.pop("severity", "DEFAULT"), "jsonPayload": fields}
    return {"severity": "DEFAULT", "textPayload": line}

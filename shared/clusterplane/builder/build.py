"""What every part of a build works with."""

from pathlib import Path
from typing import NamedTuple

from clusterplane.builder.bucket import Bucket
from clusterplane.builder.ledger import Ledger
from clusterplane.builder.reporter import Reporter
from clusterplane.deployment import snapshots
from clusterplane.deployment.runs import RunObjects, RunRequest
from clusterplane.findings import Position, Refusal


class Build(NamedTuple):
    request: RunRequest
    objects: RunObjects
    artifacts: Bucket
    reporter: Reporter
    ledger: Ledger
    scratch: Path
    positions: dict[str, Position]  # of every module met so far, for tracing failures

    def unpack(self, archive: str) -> Path:
        """Where an archive of the artifacts bucket is, unpacked."""
        folder = self.scratch / archive
        if not folder.exists():
            content = self.artifacts.read(archive)
            if content is None:
                message = f"gs://{self.artifacts.name}/{archive} is missing."
                raise Refusal("missing-archive", message, "Restore it, or upload the blueprint again.")
            snapshots.unpack(content, folder)
        return folder

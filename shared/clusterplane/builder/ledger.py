"""Which groups of a deployment may hold resources, each with the very folder that last touched it.

A group is entered before Terraform changes anything, and struck out only when its state is empty. So a destroy is
right after any failed, killed or rejected update, and after Clusterplane's own modules have changed.
"""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from clusterplane.builder.bucket import Bucket
from clusterplane.deployment.runs import Message
from clusterplane.findings import Position


class Entry(Message):
    group: str
    state: str = ""  # its location; a Packer group has none
    folder: str = ""  # the deployment folder, packed, in the artifacts bucket
    inputs: str = ""  # the address of what earlier groups handed it, which may be sensitive
    producers: tuple[str, ...] = ()  # those groups
    positions: dict[str, Position] = Field(default_factory=dict)  # of its modules
    fingerprint: str = ""  # of a Packer group that was built
    took_over: bool = False  # its state held resources before it was first entered
    creating: tuple[str, ...] = ()  # what a run set out to create; cleared once its state is known to be saved

    @property
    def key(self) -> str:
        """A group that is renamed but keeps its state is still the same group."""
        return self.state or self.group


class Contents(Message):
    format: Literal[1] = 1
    entries: tuple[Entry, ...] = ()


class Ledger:
    def __init__(self, artifacts: Bucket, deployment: str) -> None:
        self.prefix = f"deployments/{deployment}"
        self._artifacts = artifacts
        self._name = f"{self.prefix}/ledger.json"
        self.entries = list((artifacts.load(self._name, Contents) or Contents()).entries)

    def find(self, key: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.key == key), None)

    def record(self, entry: Entry, after: Collection[str] = ()) -> None:
        """Enter a group, in its old place if it has one, and in any case behind the groups named in `after`."""
        others = [each for each in self.entries if each.key != entry.key]
        places = [index for index, each in enumerate(self.entries) if each.key == entry.key]
        places += [index + 1 for index, each in enumerate(others) if each.group in after]
        others.insert(max(places, default=0), entry)
        self._store(others)

    def strike(self, entry: Entry) -> None:
        self._store([each for each in self.entries if each.key != entry.key])

    def _store(self, entries: list[Entry]) -> None:
        if entries != self.entries:
            self._artifacts.save(self._name, Contents(entries=tuple(entries)))
            self.entries = entries

"""Packer in one group's folder."""

import collections
import hashlib
from collections.abc import Callable
from pathlib import Path

from clusterplane.blueprint.model import Group
from clusterplane.deployment import failures
from clusterplane.deployment.processes import Supervisor


def build(directory: Path, group: Group, supervisor: Supervisor, on_line: Callable[[str], None]) -> None:
    last_lines: collections.deque[str] = collections.deque(maxlen=12)

    def take(line: str) -> None:
        if line.strip():
            last_lines.append(line)
            on_line(line)

    for verb in ("init", "validate", "build"):
        last_lines.clear()
        if supervisor.stream(["packer", verb, "."], directory, take):
            supervisor.pause()
            message = "\n".join([f"packer {verb} failed:", *last_lines])
            raise failures.Failed([failures.classify(message, group=group.name, module=group.modules[0].id)])


def fingerprint(directory: Path, staged: Path) -> str:
    """Changes when the template, its variables or a staged file that they name does."""
    variables = "".join(file.read_text(encoding="utf-8") for file in directory.glob("*.pkrvars.hcl"))
    digest = hashlib.sha256()
    for root in [directory, *sorted(entry for entry in staged.iterdir() if entry.name in variables)]:
        for file in sorted(filter(Path.is_file, [root, *root.rglob("*")])):
            digest.update(str(file.relative_to(root)).encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()

"""Puts a group's state right after an earlier build: its lock, and a state file that it could not upload."""

import json
import posixpath
from datetime import datetime, timedelta

from clusterplane.builder.build import Build
from clusterplane.builder.ledger import Entry
from clusterplane.deployment.failures import Failed
from clusterplane.deployment.runs import Claim, Progress, RunObjects
from clusterplane.deployment.terraform import Terraform
from clusterplane.findings import Refusal

# How long a build may have lived on after the last progress that it managed to write.
_SILENCE = timedelta(seconds=60)
_ERRORED = "errored.tfstate"


def dead_runs(build: Build) -> list[tuple[Claim, Progress]]:
    """When and where each run that died was alive."""
    found = []
    for run in build.request.dead_runs:
        objects = RunObjects.of(build.request.deployment, run)
        if claim := build.artifacts.load(objects.claim, Claim):
            found.append((claim, build.artifacts.load(objects.progress, Progress) or Progress(at=claim.at)))
    return found


def break_dead_lock(build: Build, entry: Entry) -> None:
    """A lock names no build, so it is a dead run's if that run's host took it while the run was alive."""
    if not (build.request.dead_runs and entry.state.startswith("gs://")):
        return
    bucket, prefix = build.artifacts.at(entry.state)
    name = posixpath.join(prefix, "default.tflock")
    for lock in bucket.storage.list(bucket.name, name, 1):
        holder = json.loads(bucket.storage.read(bucket.name, name, lock.generation) or "{}")
        if any(
            holder.get("Who") == claim.who
            and claim.at <= datetime.fromisoformat(holder["Created"]) <= progress.at + _SILENCE
            for claim, progress in dead_runs(build)
        ):
            bucket.storage.delete(bucket.name, name, lock.generation)
            build.reporter.say(f"Broke the lock on {entry.state}: the build that took it is over.")


def rescue_state(build: Build, terraform: Terraform) -> None:
    """Terraform leaves its state on this machine when it cannot upload it, and this machine is about to vanish."""
    errored = terraform.directory / _ERRORED
    if errored.exists():
        name = _rescued(build, terraform)
        build.artifacts.write(name, errored.read_bytes())
        build.reporter.say(f"The state could not be saved. It is kept as gs://{build.artifacts.name}/{name}.")


def restore_state(build: Build, terraform: Terraform) -> None:
    """Nothing else may happen to a group until its rescued state is back in the backend."""
    name = _rescued(build, terraform)
    content = build.artifacts.read(name)
    if content is None:
        return
    file = terraform.directory / "rescued.json"
    file.write_bytes(content)
    try:
        terraform.capture("state", "push", str(file))
    except Failed as failed:
        message = f"The state rescued as gs://{build.artifacts.name}/{name} cannot be put back: {failed}"
        raise Refusal("rescued-state", message, "Merge it with `terraform state push`, then delete it.") from failed
    build.artifacts.storage.delete(build.artifacts.name, name)
    build.reporter.say("Put back the state that an earlier build could not save.")


def _rescued(build: Build, terraform: Terraform) -> str:
    return f"{build.ledger.prefix}/{terraform.group.name}/{_ERRORED}"

"""What follows from the end of a run."""

import json
from collections import Counter
from datetime import timedelta
from typing import get_args

from pydantic import JsonValue

from clusterplane.control.machine import fallback, timers
from clusterplane.control.machine.events import BuildStarted, HealthSeen, RunEnded, RunLost
from clusterplane.control.machine.turn import Turn
from clusterplane.control.records import Drift, Request
from clusterplane.deployment.runs import Action, RunResult

MAX_LOST_RUNS = 3
HEALTH_DEADLINE = timedelta(minutes=30)
_DEAD_RUNS_KEPT = 20
_MAX_OUTPUT_BYTES = 200_000


def build_started(turn: Turn, event: BuildStarted) -> None:
    if (request := turn.active("build", event.run)) and not request.attempts[-1].build:
        request.attempts[-1].build, request.attempts[-1].log_url = event.build, event.log_url
        turn.touch(request)


def run_lost(turn: Turn, event: RunLost) -> None:
    if not (request := turn.active("build", event.run)):
        return
    request.attempts[-1].outcome = "lost"
    if event.claimed:
        turn.record.dead_runs = [*turn.record.dead_runs, event.run][-_DEAD_RUNS_KEPT:]
        _may_have_changed(turn, request)
    what = f"The build ended as {event.status} {'without a result' if event.claimed else 'before it began'}."
    lost = sum(attempt.outcome == "lost" for attempt in request.attempts)
    if request.cancelling or event.status == "CANCELLED":
        turn.move(request, "cancelled", what if event.claimed else "Cancelled before the build began.")
    elif event.refusal:
        turn.fail(request, f"The build could not be started. {event.refusal}")
    elif lost < MAX_LOST_RUNS:
        turn.move(request, "queued", f"{what} It is run again.")
    else:
        turn.fail(request, f"{what} That has happened {lost} times. See the build's log, then send it again.")


def run_ended(turn: Turn, event: RunEnded) -> None:
    if not (request := turn.active("build", event.run)):
        return
    result, attempt = event.result, request.attempts[-1]
    attempt.outcome = result.failures[0].kind if result.outcome == "failed" and result.failures else result.outcome
    if attempt.mode != "drift" and not request.cleaning_up:
        _keep_plan(request, result)
    if result.changed or result.outcome == "succeeded":
        _may_have_changed(turn, request)

    if result.outcome == "succeeded":
        _succeeded(turn, request, result)
    elif result.outcome == "cancelled" or request.cancelling:
        effect = f"Terraform was stopped. {_remains(result)}" if result.changed else "Nothing more was changed."
        turn.move(request, "cancelled", f"Cancelled. {effect}".strip())
    elif result.outcome == "needs_approval":
        again = "The plan is not the one that was approved. " if request.approved else ""
        request.approvers, request.planned_at = [], turn.now
        turn.move(request, "awaiting_approval", f"{again}Waiting for approval: {result.plan.summary()}.")
    else:
        _failed(turn, request, result)


def health_seen(turn: Turn, event: HealthSeen) -> None:
    if not (request := turn.active("health", event.run)):
        return
    if event.problems:
        turn.fail(request, f"Terraform finished, but the cluster is not healthy. {' '.join(event.problems)}")
    else:
        _ready(turn, request)


def check_health_deadline(turn: Turn) -> None:
    if (request := turn.active("health")) and turn.now - request.updated_at >= HEALTH_DEADLINE:
        turn.fail(request, "Terraform finished, but the cluster was not seen healthy within 30 minutes.")


def _keep_plan(request: Request, result: RunResult) -> None:
    counts = Counter(change.action for change in result.plan.changes)
    request.changes = {action: counts[action] for action in get_args(Action)}
    request.digest, request.group_digests = result.plan.digest, result.plan.digests


def _may_have_changed(turn: Turn, request: Request) -> None:
    """Assumes the worst until the request succeeds, so that no way of ending it can leave a false `ready`."""
    record = turn.record
    if not request.alters:
        return
    request.changed_cloud = True
    record.condition, record.reason = "failed", f"The {request.action} request {request.id} did not finish."
    if request.spec:
        before = record.live or request.spec
        merged = {
            "names": sorted({*before.names, *request.spec.names}),
            "state_locations": {**before.state_locations, **request.spec.state_locations},
        }
        record.live = request.spec.model_copy(update=merged)
        timers.start_lifetime(turn, request.lifetime)


def _succeeded(turn: Turn, request: Request, result: RunResult) -> None:
    if request.cleaning_up:
        _forget_resources(turn, result)
        fallback.cleaned_up(turn, request)
    elif request.deploys:
        _applied(turn, request, result)
    elif request.action == "destroy":
        _forget_resources(turn, result)
        kept = f" These buckets hold data and were kept: {', '.join(result.kept)}." if result.kept else ""
        turn.record.condition, turn.record.reason, turn.record.expiry = "destroyed", kept.strip(), None
        turn.move(request, "succeeded", f"{'Expired and destroyed' if request.scheduled else 'Destroyed'}.{kept}")
    elif request.action == "drift":
        _drift_seen(turn, request, result)
    else:
        turn.move(request, "succeeded", f"Planned: {result.plan.summary()}.")


def _applied(turn: Turn, request: Request, result: RunResult) -> None:
    record = turn.record
    record.live, record.clusters, record.files = request.spec, list(result.clusters), result.files
    record.outputs = _that_fit(result.outputs)
    if result.clusters:
        turn.move(request, "running", "Applied; waiting to see the cluster and its pools healthy.", "health")
    else:
        _ready(turn, request)


def _that_fit(outputs: dict[str, JsonValue]) -> dict[str, JsonValue]:
    kept, room = dict(outputs), _MAX_OUTPUT_BYTES
    for size, name in sorted((len(json.dumps(value)), name) for name, value in outputs.items()):
        room -= size
        if room < 0:
            kept[name] = f"({size:,} bytes: too large to keep here; it is in the Terraform state)"
    return kept


def _ready(turn: Turn, request: Request) -> None:
    record = turn.record
    record.revision += 1
    record.condition, record.reason, record.established, record.drift = "ready", "", True, None
    record.drift_every = request.drift_every
    record.drift_at = turn.now + request.drift_every if request.drift_every else None
    request.revision, request.failure = record.revision, None
    turn.move(request, "succeeded", f"Revision {record.revision} is ready.")


def _forget_resources(turn: Turn, result: RunResult) -> None:
    record = turn.record
    record.outputs, record.clusters, record.files = {}, [], {}
    record.established, record.moved_to_zone = False, ""
    record.drift = record.drift_at = None
    # A kept bucket is still in the state, so the state's location stays fixed.
    if not result.kept:
        record.live = None


def _drift_seen(turn: Turn, request: Request, result: RunResult) -> None:
    turn.record.drift = Drift(checked_at=turn.now, request=request.id, changes=len(result.drift))
    modules = Counter(change.module for change in result.drift)
    found = ", ".join(f"{count} in module {module}" for module, count in modules.items())
    turn.move(request, "succeeded", f"Resources changed outside the blueprint: {found}." if found else "No drift.")
    if found:
        turn.announce("deployment.drifted", request.reason, request.id)


def _failed(turn: Turn, request: Request, result: RunResult) -> None:
    request.failure = result.failures[0] if result.failures else None
    cause = str(request.failure or "The build failed without saying why.")[:1200]
    if fallback.applies(turn.record, request, result):
        fallback.begin(turn, request, cause)
    else:
        turn.fail(request, f"{cause} {_remains(result)}".strip())


def _remains(result: RunResult) -> str:
    modules = ", ".join(f"{len(addresses)} in {module}" for module, addresses in result.remaining.items())
    return f"Resources that remain: {modules}." if modules else ""

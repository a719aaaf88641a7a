"""One run at a time, in order of arrival; a newer deploy or destroy supersedes a deploy that is not applying."""

from clusterplane.control.machine.turn import Turn
from clusterplane.control.records import Attempt, Request
from clusterplane.control.stored import digest
from clusterplane.deployment.runs import Mode
from clusterplane.findings import Refusal

_MODES: dict[str, Mode] = {
    "deploy": "apply",
    "rollback": "apply",
    "plan": "plan",
    "destroy": "destroy",
    "drift": "drift",
}
_DOING = {"apply": "Planning and applying", "plan": "Planning", "destroy": "Destroying", "drift": "Looking for drift"}


def advance(turn: Turn) -> None:
    _supersede(turn)
    while (request := turn.record.active) and request.state == "queued":
        _start(turn, request)


def _supersede(turn: Turn) -> None:
    altering = [request for request in turn.record.queue if request.alters]
    for request in altering[:-1]:
        if request.deploys and request.state != "running":
            turn.move(request, "superseded", f"Superseded by {altering[-1].action} request {altering[-1].id}.")


def _start(turn: Turn, request: Request) -> None:
    record = turn.record
    if record.live is None and request.action == "destroy":
        record.condition, record.reason, record.expiry = "destroyed", "", None
        turn.move(request, "succeeded", "There was nothing to destroy.")
    elif request.action == "drift" and record.is_empty:
        turn.refuse(request, Refusal("not_deployed", f"Deployment {record.name} has no resources to compare."))
    else:
        mode = "destroy" if request.cleaning_up else _MODES[request.action]
        run = f"{digest(record.name, request.id)}-{len(request.attempts) + 1}"
        zone = request.spec.zone if request.spec else ""
        request.attempts.append(Attempt(run=run, mode=mode, zone=zone))
        where = f" in {zone}" if request.spec and request.spec.fallback_zones else ""
        turn.move(request, "running", f"{_DOING[mode]}{where}.", "build")

"""After a stock-out on a first deploy: remove what the attempt made, and try the next zone."""

from clusterplane.control.machine.events import Relocated
from clusterplane.control.machine.turn import Turn
from clusterplane.control.records import Deployment, Request
from clusterplane.deployment.runs import RunResult


def applies(record: Deployment, request: Request, result: RunResult) -> bool:
    kinds = {failure.kind for failure in result.failures}
    out_of_stock = "stockout" in kinds and "quota" not in kinds
    # Resources that were in the state before the first deploy, as from gcluster, are not this attempt's to remove.
    first_deploy = request.deploys and not record.established and not result.took_over
    asked_for = bool(request.spec and request.spec.fallback_zones)
    return out_of_stock and first_deploy and asked_for and not request.cleaning_up


def begin(turn: Turn, request: Request, cause: str) -> None:
    turn.note(request, f"Stock-out in {request.attempts[-1].zone}: {cause}")
    if turn.record.live:
        request.cleaning_up = True
        turn.move(request, "queued", "Removing what this attempt made.")
    else:
        _try_next_zone(turn, request)


def cleaned_up(turn: Turn, request: Request) -> None:
    request.cleaning_up = False
    if request.cancelling:
        turn.move(request, "cancelled", "Cancelled. What it had made is removed.")
    else:
        _try_next_zone(turn, request)


def relocated(turn: Turn, event: Relocated) -> None:
    request = turn.active("relocation")
    if not request or (request.id, request.untried_zones[0]) != (event.request, event.zone):
        return
    request.untried_zones.pop(0)
    if event.refusal:
        skipped = f"Skipped {event.zone}: {event.refusal}"
        turn.note(request, skipped)
        _try_next_zone(turn, request, skipped)
    else:
        request.spec, request.approved, request.failure = event.spec, {}, None
        turn.record.moved_to_zone = event.zone
        turn.move(request, "queued", f"Moved to {event.zone}.")


def _try_next_zone(turn: Turn, request: Request, skipped: str = "") -> None:
    if request.untried_zones:
        turn.move(request, "running", f"Validating the blueprint for {request.untried_zones[0]}.", "relocation")
        return
    zones = ", ".join(attempt.zone for attempt in request.attempts if attempt.outcome == "stockout")
    cause = skipped or request.failure
    turn.fail(request, f"Stock-out in {zones}, and no zone is left to try. What was made is removed. {cause}")

"""After a stock-out on a first deploy: remove what the attempt made, and try the next zone."""

from clusterplane.control.machine.events import Relocated
from clusterplane.control.machine.turn import Turn
from clusterplane.control.records import Deployment, Request
from clusterplane.deployment.runs import RunResult


def applies(record: Deployment, request: Request, result: RunResult) -> bool:
    kinds = {failure.kind for failure in result.failures}
    out_of_stock = "stockout" in kinds and "quota" not in kinds
    # Resources that were in the state before the first deploy, as from gcluster, are not this attempt's to remove.
    first_deploy = not record.established and not result.took_over
    return out_of_stock and first_deploy and bool(request.untried_zones) and not request.cleaning_up


def begin(turn: Turn, request: Request, cause: str) -> None:
    turn.note(request, f"Stock-out in {request.attempts[-1].zone}: {cause}")
    if turn.record.live:
        request.cleaning_up = True
        turn.move(request, "queued", f"Removing what this attempt made, before trying {request.untried_zones[0]}.")
    else:
        _review_next_zone(turn, request)


def cleaned_up(turn: Turn, request: Request) -> None:
    request.cleaning_up = False
    if request.cancelling:
        turn.move(request, "cancelled", "Cancelled. What it had made is removed.")
    else:
        _review_next_zone(turn, request)


def relocated(turn: Turn, event: Relocated) -> None:
    request = turn.active("relocation")
    if not request or (request.id, request.untried_zones[0]) != (event.request, event.zone):
        return
    request.untried_zones.pop(0)
    if not event.refusal:
        request.spec, request.approved, request.failure = event.spec, {}, None
        turn.record.moved_to_zone = event.zone
        turn.move(request, "queued", f"Moved to {event.zone}.")
    elif request.untried_zones:
        turn.note(request, f"Skipped {event.zone}: {event.refusal}")
        _review_next_zone(turn, request)
    else:
        stock_out = f"Stock-out in {request.attempts[-1].zone}"
        turn.move(request, "failed", f"{stock_out}, and the last fallback, {event.zone}, is refused: {event.refusal}")
        turn.record.condition, turn.record.reason = "failed", request.reason


def _review_next_zone(turn: Turn, request: Request) -> None:
    turn.move(request, "running", f"Validating the blueprint for {request.untried_zones[0]}.", "relocation")

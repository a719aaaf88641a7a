"""The front door of `clusterplane-deployments`, for the function and the topic alike."""

from clusterplane.control import changes, commands, reads, service
from clusterplane.control.envelope import Envelope, Reply, refused
from clusterplane.control.machine.admission import check_place
from clusterplane.control.plane import Plane
from clusterplane.control.records import Deployment
from clusterplane.findings import Refusal


def handle(plane: Plane, envelope: Envelope) -> Reply:
    action = envelope.text("action", r"\w+")
    if commands.ACTIONS.get(action) not in commands.READS or envelope.caller.via != "http":
        return changes.handle(plane, envelope)
    command = envelope.command(commands.ACTIONS)
    if isinstance(command, commands.Validate):
        return _validate(plane, envelope, command)
    return {"ok": True, **reads.READERS[action](plane, command)}


def _validate(plane: Plane, envelope: Envelope, command: commands.Validate) -> Reply:
    event = changes.from_source(plane, command, changes.new_request(plane, envelope))
    request, refusal = event.request, event.refusal
    if request.spec:
        refusal = service.collision(plane, request.deployment, set(request.spec.names))
        try:
            if record := Deployment.get(plane.store, request.deployment):
                check_place(record, request.spec)
        except Refusal as moved:
            refusal = moved
    reply = refused(refusal) if refusal else {"ok": True}
    return reply | {"findings": request.findings, "deployment_name": request.deployment}

"""Fills a request in from the review of its upload."""

from typing import TYPE_CHECKING

from clusterplane.control.machine.events import Submitted
from clusterplane.control.plane import Plane
from clusterplane.control.records import Request
from clusterplane.findings import Refusal

if TYPE_CHECKING:
    from clusterplane.control.uploads.review import Review


def reviewed(plane: Plane, request: Request, review: "Review") -> Submitted:
    request.findings = review.findings
    request.deployment = request.deployment or review.deployment
    if review.refusal:
        return Submitted(request, review.refusal)
    try:
        if review.deployment != request.deployment:
            message = f"The source's deployment_name is {review.deployment}, not {request.deployment}."
            raise Refusal("wrong_deployment", message, "Set deployment_name in vars, or leave deployment out.")
        request.lifetime = plane.policy.lifetime(review.options.expires_in)
    except Refusal as refusal:
        return Submitted(request, refusal)
    request.spec = review.spec
    request.drift_every = review.options.drift_every or plane.policy.drift_every
    return Submitted(request)

"""Jobs and requests as replies show them."""

from datetime import datetime

from clusterplane.control.envelope import Reply
from clusterplane.control.jobs.records import Job, Receipt, deployment_of
from clusterplane.workloads.status import JobStatus

_OWN_FIELDS = {"id", "action", "state", "reason", "name", "requested_by", "created_at"}


def request(receipt: Receipt) -> Reply:
    return receipt.model_dump(mode="json", include=_OWN_FIELDS) | {"deployment": deployment_of(receipt.scope) or None}


def job(record: Job) -> Reply:
    """Empty for a name that has had only refused commands."""
    run = record.run
    if run is None:
        reason = "It was cancelled before any submit arrived."
        cancelled = JobStatus(record.name, "", "Cancelled", reason, _time(record.cancelled_at) or "")
        return live(cancelled, record.scope) if record.cancelled_at else {}
    created, completed = _time(run.receipt.created_at) or "", _time(run.completed_at)
    seen = JobStatus(record.name, run.namespace, run.status, run.reason, created, completed)
    return live(seen, record.scope, run.cluster) | {
        "request": run.receipt.id or None,
        "compute_type": run.compute_type or None,
        "image": run.image or None,
        "warnings": run.warnings,
    }


def refused_job(receipt: Receipt) -> Reply:
    """A job whose command was refused before it could have a run."""
    created = _time(receipt.created_at) or ""
    seen = JobStatus(receipt.name, "", "Failed", receipt.reason, created, created)
    return live(seen, receipt.scope) | {"request": receipt.id}


def live(seen: JobStatus, scope: str, cluster: str = "") -> Reply:
    """What is known of a job without its record."""
    unknown: Reply = {"request": None, "compute_type": None, "image": None, "warnings": []}
    return seen._asdict() | {"deployment": deployment_of(scope) or None, "cluster": cluster or None} | unknown


def _time(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else None

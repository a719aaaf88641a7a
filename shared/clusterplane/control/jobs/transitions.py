"""How a job's record changes. Nothing here reads or writes anything else."""

from datetime import datetime, timedelta

from clusterplane.control.jobs.records import Cleanup, Job, Notice, Receipt, Run
from clusterplane.findings import Refusal
from clusterplane.workloads.status import Status

# No function runs longer, so nothing that was under way at a cancel can still act after it.
OVERTAKING = timedelta(minutes=10)
_POLL = timedelta(seconds=3)
_RECHECK = timedelta(minutes=1)


def submit(job: Job, run: Run, now: datetime) -> None:
    receipt = run.receipt
    job.latest_request = receipt.id
    if current := job.open_run:
        if current.fingerprint == run.fingerprint:
            receipt.state, receipt.reason = "succeeded", f"Request {current.receipt.id} has submitted this same job."
        else:
            message = f"There is already a job {job.name}, which is {current.status}."
            reject(job, receipt, Refusal("name_taken", message, "Use another name, or cancel it."), now)
        return
    overtaken = (job.cancelled_at and receipt.sent_at <= job.cancelled_at) or (
        job.barred_until and now <= job.barred_until
    )
    if job.run and job.run.receipt.state != "rejected":
        job.previous = job.run
    job.run, job.barred_until = run, None
    if overtaken:
        end(job, run, "Cancelled", "A cancel for this job arrived before it did.", now)
    else:
        _announce(job, "job.pending", receipt.id, "", now)


def cancel(job: Job, receipt: Receipt, now: datetime) -> None:
    job.latest_request, receipt.state = receipt.id, "succeeded"
    job.cancelled_at = max(job.cancelled_at or receipt.sent_at, receipt.sent_at)
    run = job.run
    if run is None:
        job.barred_until = now + OVERTAKING
        receipt.reason = f"There is no job {job.name} yet. If its submit arrives within 10 minutes, it will not run."
    elif job.previous and receipt.sent_at < run.receipt.sent_at:
        receipt.reason = f"It was sent before the present job {job.name}, which it leaves alone."
    else:
        receipt.reason = f"Job {job.name} had ended: {run.status}." if run.final else f"Job {job.name} is cancelled."
        if run.cluster:
            job.cleanups = [each for each in job.cleanups if each.owner != run.owner]
            job.cleanups.append(Cleanup(cluster=run.cluster, owner=run.owner, delete=True, until=now + OVERTAKING))
        if not run.final:
            end(job, run, "Cancelled", f"Cancelled by request {receipt.id}.", now)


def start(run: Run, warnings: list[str]) -> None:
    run.started, run.fields, run.warnings = True, {}, warnings
    run.receipt.state, run.receipt.reason = "succeeded", ""


def report(job: Job, run: Run, status: Status, reason: str, now: datetime) -> None:
    if status != run.status:
        _announce(job, f"job.{status.lower()}", run.receipt.id, reason, now)
    run.status, run.reason = status, reason
    if not run.started:
        run.receipt.reason = reason


def end(job: Job, run: Run, status: Status, reason: str, now: datetime) -> None:
    report(job, run, status, reason, now)
    run.completed_at, run.fields = now, {}
    if not run.started:
        run.receipt.state = "cancelled"


def refuse(job: Job, run: Run, refusal: Refusal, now: datetime) -> None:
    """A job that can never run is kept as Failed, unless that would hide one that did run."""
    run.status, run.reason, run.completed_at, run.fields = "Failed", str(refusal), now, {}
    reject(job, run.receipt, refusal, now)
    if job.previous and refusal.code == "name_taken":
        job.run, job.previous = job.previous, None
    elif refusal.code == "name_taken":
        job.run = None


def reject(job: Job, receipt: Receipt, refusal: Refusal, now: datetime) -> None:
    receipt.state, receipt.reason, receipt.error = "rejected", str(refusal), refusal.code
    job.latest_request = receipt.id
    _announce(job, "job.rejected", receipt.id, receipt.reason, now)


def due(job: Job, now: datetime) -> datetime | None:
    if job.open_run or job.outbox or any(each.until <= now for each in job.cleanups):
        return now + _POLL
    return now + _RECHECK if job.cleanups else None


def _announce(job: Job, kind: str, request: str, reason: str, now: datetime) -> None:
    job.sequence += 1
    job.outbox.append(
        Notice(
            id=f"job-{job.key}-{job.sequence}",
            type=kind,
            time=now,
            deployment=job.deployment,
            sequence=job.sequence,
            job=job.name,
            request=request,
            reason=reason,
        )
    )

"""The ways into job handling: a command, the sweep, the end of an image's build, and expiry's question."""

from datetime import timedelta
from functools import partial

from clusterplane.control.envelope import Envelope, Reply
from clusterplane.control.jobs import changes, images, questions
from clusterplane.control.jobs.commands import ACTIONS, JOB_NAME, Cancel, GetStatus, History, ListJobs, Logs, Submit
from clusterplane.control.jobs.records import QUERIES, Job
from clusterplane.control.jobs.worker import Worker
from clusterplane.control.plane import Plane
from clusterplane.control.records import DEPLOYMENT_NAME, Deployment
from clusterplane.findings import Refusal
from clusterplane.workloads.status import is_finished

_BATCH = 200
_BUDGET = timedelta(seconds=50)
_QUESTIONS = ("status", "list", "history", "logs")


def handle(plane: Plane, envelope: Envelope) -> Reply:
    worker = Worker(plane)
    try:
        command = envelope.command(ACTIONS)
        envelope.check_age(plane.clock.now())
        scope = command.scope(plane.settings.project)
        if not scope and isinstance(command, Submit | Cancel | Logs):
            raise Refusal("invalid", f"{command.action} needs a deployment, or a cluster and its location.")
    except Refusal as refusal:
        return _reject(worker, envelope, refusal)

    match command:
        case Submit() | Cancel():
            receipt = changes.receipt_for(plane, envelope, command.action, scope, command.name)
            if isinstance(command, Cancel):
                return changes.cancel(worker, command, receipt)
            return (questions.dry_run if command.dry_run else changes.submit)(worker, command, receipt)
        case GetStatus():
            return questions.status(worker, command, scope)
        case ListJobs():
            return questions.list_jobs(worker, command, scope)
        case History():
            return questions.history(worker, command, scope)
    assert isinstance(command, Logs)
    return questions.logs(worker, command, scope)


def sweep(plane: Plane) -> None:
    """Looks at the jobs that are unfinished or owe something, the longest due first."""
    from clusterplane.control.sweep import alone

    start, worker = plane.clock.now(), Worker(plane)
    for job in Job.find(plane.store, QUERIES["jobs_due"], until=start, limit=_BATCH):
        if plane.clock.now() - start > _BUDGET:
            return
        alone(partial(worker.advance, job))


def build_changed(plane: Plane, tags: list[str]) -> None:
    for tag in tags:
        if tag.startswith(images.JOB_TAG) and (job := Job.get(plane.store, tag.removeprefix(images.JOB_TAG) or "-")):
            Worker(plane).advance(job)


def running_jobs(plane: Plane, deployment: Deployment) -> list[str]:
    """Every unfinished JobSet on the deployment's clusters, whoever submitted it."""
    jobsets = [each for cluster in Worker(plane).clusters(deployment.name) for each in cluster.kube.objects("JobSet")]
    return [jobset["metadata"]["name"] for jobset in jobsets if not is_finished(jobset)]


def _reject(worker: Worker, envelope: Envelope, refusal: Refusal) -> Reply:
    """Records a command that is not valid, under as much of a name as can be read from it."""
    action = envelope.text("action", r"\w{1,40}")
    if action in _QUESTIONS:
        raise refusal
    scope, name = envelope.text("deployment", DEPLOYMENT_NAME), envelope.text("name", JOB_NAME)
    return changes.reject(worker, changes.receipt_for(worker.plane, envelope, action, scope, name), refusal)

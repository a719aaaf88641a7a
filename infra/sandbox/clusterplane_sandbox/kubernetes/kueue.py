"""A stand-in for Kueue: a Workload for each queued job, which is held until it has quota and its checks pass."""

import copy

from clusterplane_sandbox.kubernetes import objects, quota
from clusterplane_sandbox.kubernetes.api import Api
from clusterplane_sandbox.kubernetes.folder import Json

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
JOB_KINDS = ("JobSet", "Job", "MPIJob")
SLICE_CONTROLLER = "accelerator.gke.io/slice"


async def reconcile(api: Api) -> None:
    if not api.has("Workload"):
        return
    await objects.delete_orphans(api, "Workload", *JOB_KINDS)
    for job in [job for kind in JOB_KINDS for job in api.all(kind) if is_queued(job) and not objects.is_deleting(job)]:
        with objects.attempt(job):
            await _follow_workload(api, job)
    blocked: set[str] = set()
    for workload in sorted(quota.unfinished(api), key=lambda each: -each["spec"]["priority"]):
        with objects.attempt(workload):
            if "admission" in workload.get("status", {}):
                await _admit_when_checked(api, workload)
            else:
                await _reserve(api, workload, blocked)


def is_queued(job: Json) -> bool:
    return QUEUE_LABEL in objects.labels(job) and objects.owner_of(job).get("kind") not in JOB_KINDS


def run_policy(job: Json) -> Json:
    """The part of a job that holds `suspend`."""
    policy: Json = job["spec"].setdefault("runPolicy", {}) if job["kind"] == "MPIJob" else job["spec"]
    return policy


def pod_sets(job: Json) -> list[Json]:
    """The job's groups of like pods. Each template is the job's own, not a copy."""
    spec = job["spec"]
    if job["kind"] == "MPIJob":
        groups = [(role, each.get("replicas", 1), each) for role, each in spec["mpiReplicaSpecs"].items()]
    elif job["kind"] == "JobSet":
        jobs = [(each["name"], each.get("replicas", 1), each["template"]["spec"]) for each in spec["replicatedJobs"]]
        groups = [(name, replicas * inner.get("parallelism", 1), inner) for name, replicas, inner in jobs]
    else:
        groups = [("main", spec["parallelism"], spec)]
    return [{"name": name.lower(), "count": count, "template": holder["template"]} for name, count, holder in groups]


async def _follow_workload(api: Api, job: Json) -> None:
    workload = next(iter(api.owned("Workload", job)), None) or await api.create("Workload", _workload(api, job))
    admitted = bool(objects.true_condition(workload, "Admitted"))
    if ended := objects.true_condition(job, "Completed", "Complete", "Succeeded", "Failed"):
        reason = "Failed" if ended["type"] == "Failed" else "Succeeded"
        status = objects.with_condition(workload.get("status", {}), "Finished", True, reason, ended.get("message", ""))
        await api.set_status("Workload", workload, status)
    elif admitted == bool(run_policy(job := copy.deepcopy(job)).get("suspend")):
        run_policy(job)["suspend"] = not admitted
        if admitted:
            for pod_set, given in zip(pod_sets(job), workload["status"]["admission"]["podSetAssignments"], strict=True):
                for flavor in set(given["flavors"].values()):
                    pod_set["template"]["spec"] = quota.on_flavor(api, pod_set["template"]["spec"], flavor)
        await api.replace(job["kind"], job)


def _workload(api: Api, job: Json) -> Json:
    uid, sets = job["metadata"]["uid"], pod_sets(job)
    priority_class = api.get("PriorityClass", sets[0]["template"]["spec"].get("priorityClassName", ""))
    name = f"{job['kind'].lower()}-{objects.name(job)}-{uid[:5]}"
    return {
        "metadata": objects.child_metadata(job, name, {"kueue.x-k8s.io/job-uid": uid}),
        "spec": {
            "queueName": objects.labels(job)[QUEUE_LABEL],
            "priority": priority_class["value"] if priority_class else 0,
            "podSets": sets,
        },
    }


async def _reserve(api: Api, workload: Json, blocked: set[str]) -> None:
    status = workload.get("status", {})
    try:
        queue = quota.cluster_queue(api, workload)
        if objects.name(queue) in blocked:
            return
        assignments = await _make_room(api, queue, workload, blocked)
    except quota.NotAdmitted as refusal:
        status = objects.with_condition(status, "QuotaReserved", False, refusal.reason, str(refusal))
    else:
        flavors = {flavor for assignment in assignments for flavor in assignment["flavors"].values()}
        waiting = {"state": "Pending", "message": "", "lastTransitionTime": objects.now()}
        status = status | {
            "admission": {"clusterQueue": objects.name(queue), "podSetAssignments": assignments},
            "admissionChecks": [{"name": check, **waiting} for check in quota.checks(queue, flavors)],
        }
        message = f"Quota reserved in ClusterQueue {objects.name(queue)}"
        status = objects.with_condition(status, "QuotaReserved", True, "QuotaReserved", message)
        if objects.true_condition(workload, "Evicted"):
            status = objects.with_condition(status, "Evicted", False, "QuotaReserved", "Previously: preempted")
    await api.set_status("Workload", workload, status)


async def _make_room(api: Api, queue: Json, workload: Json, blocked: set[str]) -> list[Json]:
    """Assign flavors, evicting as few workloads of lower priority as it takes where the queue allows that."""
    holders = sorted(quota.holders(api, queue), key=lambda each: -each["spec"]["priority"])[::-1]
    preempts = queue["spec"].get("preemption", {}).get("withinClusterQueue", "Never") != "Never"
    lower = sum(preempts and each["spec"]["priority"] < workload["spec"]["priority"] for each in holders)
    refusals = []
    for evicted in range(lower + 1):
        try:
            assignments = quota.assign(api, queue, workload, holders[evicted:])
        except quota.NotAdmitted as refusal:
            refusals.append(refusal)
            continue
        for victim in holders[:evicted]:
            await _evict(api, victim)
        return assignments
    if queue["spec"].get("queueingStrategy") == "StrictFIFO":
        blocked.add(objects.name(queue))
    raise refusals[0]


async def _evict(api: Api, workload: Json) -> None:
    message = "Preempted to accommodate a workload of higher priority"
    status = {"conditions": workload["status"]["conditions"]}
    status = objects.with_condition(status, "Evicted", True, "Preempted", message)
    status = objects.with_condition(status, "QuotaReserved", False, "Pending", message)
    status = objects.with_condition(status, "Admitted", False, "NoReservation", "The workload has no reservation")
    await api.set_status("Workload", workload, status)


async def _admit_when_checked(api: Api, workload: Json) -> None:
    # Forming a dynamic TPU slice is not simulated, so that check passes at once.
    status = with_checks(api, workload, SLICE_CONTROLLER, "Ready", "The sandbox does not form slices.")
    if all(check["state"] == "Ready" for check in status["admissionChecks"]):
        status = objects.with_condition(status, "Admitted", True, "Admitted", "The workload is admitted")
    await api.set_status("Workload", workload, status)


def with_checks(api: Api, workload: Json, controller: str, state: str, message: str) -> Json:
    """The workload's status, with the checks that belong to a controller put in that state."""
    checks = [
        check | {"state": state, "message": message} if quota.controller_of(api, check["name"]) == controller else check
        for check in workload["status"].get("admissionChecks", [])
    ]
    return {**workload["status"], "admissionChecks": checks}

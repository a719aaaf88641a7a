"""A model of the builder and of Terraform, which keeps the run protocol and can be stopped between any two moves.

A blueprint's `layout` var says which resources it makes, in place of its modules.
"""

import io
import tarfile
from collections import defaultdict

import yaml

from clusterplane.deployment.runs import (
    Change,
    Claim,
    Cluster,
    Failure,
    GroupPlan,
    Plan,
    Progress,
    RunObjects,
    RunRequest,
    RunResult,
)

LAYOUTS = {
    "small": {"network": "a"},
    "large": {"network": "a", "pool": "a"},
    "other": {"network": "b", "pool": "a"},
}


class Estate:
    """What one deployment has in the cloud."""

    def __init__(self):
        self.resources = {}
        self.applied = {}
        self.lock = None
        self.state_location = None
        self.seen_healthy = False
        self.took_over = False


class ModelBuilder:
    def __init__(self, storage, clock, bucket):
        self.estates = defaultdict(Estate)
        self.failing = {}  # zone -> the kind of failure that making a pool there meets
        self.observe = lambda what, build, request, detail=None: None
        self._storage, self._clock, self._bucket = storage, clock, bucket

    def steps(self, build):
        objects = RunObjects(build.command[-1].removeprefix(f"gs://{self._bucket}/"))
        request = RunRequest.model_validate_json(self._storage.read(self._bucket, objects.request))
        claim = Claim(build=build.id, who="builder", at=self._clock.now())
        if not self._storage.create(self._bucket, objects.claim, claim.model_dump_json().encode()):
            return "SUCCESS"
        self.observe("began", build, request)
        self._write(objects.progress, Progress(at=self._clock.now(), phase="planning"))
        self._storage.write(self._bucket, objects.log, f"run {request.run}: {request.mode}\n".encode())
        yield
        result = yield from self._locked(build, request, objects)
        yield
        self._write(objects.result, result)
        yield
        return "FAILURE" if result.outcome == "failed" else "SUCCESS"

    def _locked(self, build, request, objects):
        estate = self.estates[request.deployment]
        if estate.lock and estate.lock[0] not in request.dead_runs:
            self.observe("found_lock", build, request)
            return RunResult(outcome="failed", failures=(Failure(kind="locked", message="The state is locked."),))
        if estate.lock:
            self.observe("broke_lock", build, request, estate.lock[1])
        estate.lock = (request.run, build)
        yield
        result = yield from self._terraform(build, request, objects, estate)
        estate.lock = None
        return result.model_copy(update={"took_over": estate.took_over})

    def _terraform(self, build, request, objects, estate):
        if request.mode == "drift":
            changed = [name for name, value in estate.applied.items() if estate.resources.get(name) != value]
            return RunResult(outcome="succeeded", drift=tuple(_change(name, "delete") for name in changed))
        values = self.values(request.source) if request.source else {}
        wanted = wanted_by(values) if values else {}
        plan = _plan(estate.resources, wanted)
        if request.mode == "plan":
            return RunResult(outcome="succeeded", plan=plan)
        if request.mode == "apply" and not _may_apply(request, plan):
            return RunResult(outcome="needs_approval", plan=plan)
        for done, change in enumerate(plan.changes):
            remaining = {name: (f"module.{name}",) for name in estate.resources}
            unfinished = RunResult(outcome="cancelled", changed=done > 0, plan=plan, remaining=remaining)
            if self._storage.read(self._bucket, objects.cancel):
                return unfinished
            if change.module == "pool" and (kind := self.failing.get(values.get("zone"))):
                failure = Failure(kind=kind, message=f"No pool: {kind}.", module="pool")
                return unfinished.model_copy(update={"outcome": "failed", "failures": (failure,)})
            self.observe("changing", build, request, (plan, values))
            estate.resources.pop(change.module, None)
            estate.resources |= {name: value for name, value in wanted.items() if name == change.module}
            estate.seen_healthy = False
            yield
        estate.applied = dict(wanted)
        clusters = (Cluster(id=request.deployment),) if "pool" in wanted else ()
        outputs = {"layout": values["layout"]} if values else {}
        return RunResult(outcome="succeeded", changed=bool(plan.changes), plan=plan, clusters=clusters, outputs=outputs)

    def values(self, source):
        with tarfile.open(fileobj=io.BytesIO(self._storage.read(self._bucket, source.snapshot))) as snapshot:
            files = [snapshot.extractfile(f"./{name}") for name in (source.blueprint, source.deployment_file) if name]
            layers = [yaml.load(file, Loader=yaml.CSafeLoader)["vars"] for file in files]
        return {name: value for layer in (*layers, source.values) for name, value in layer.items()}

    def _write(self, name, message):
        self._storage.write(self._bucket, name, message.model_dump_json().encode())


def wanted_by(values):
    layout = LAYOUTS[values["layout"]]
    return {name: f"{value} in {values['zone']}" if name == "pool" else value for name, value in layout.items()}


def _plan(resources, wanted):
    changes = [_change(name, "delete") for name in resources if name not in wanted]
    for name, value in wanted.items():
        if resources.get(name) != value:
            changes.append(_change(name, "replace" if name in resources else "create"))
    digest = repr([(change.module, change.action, wanted.get(change.module)) for change in changes])
    return Plan(groups=(GroupPlan(group="primary", changes=tuple(changes), digest=digest),))


def _change(name, action):
    return Change(module=name, address=f"module.{name}", action=action)


def _may_apply(request, plan):
    if request.approved:
        return request.approved == plan.digests or not plan.changes
    return request.approval == "never" or (request.approval == "destructive" and not plan.destructive)

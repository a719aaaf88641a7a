"""Destroys every group in the ledger, the last first. It stops at a failure, as earlier groups may still be in use."""

import re

from clusterplane.builder.build import Build
from clusterplane.builder.workspace import Workspace
from clusterplane.deployment.runs import GroupPlan, Plan, RunResult
from clusterplane.deployment.state import Resource, State
from clusterplane.findings import Refusal

_BUCKET = "google_storage_bucket"


def tear_down(build: Build) -> RunResult:
    groups, kept = list[GroupPlan](), list[str]()
    for entry in reversed(build.ledger.entries):
        if not entry.state:
            build.reporter.say(f"Images that group {entry.group} built are not deleted.")
            build.ledger.strike(entry)
            continue
        workspace = Workspace.as_last_applied(build, entry)
        workspace.record_adopted()
        if build.request.keep_data and (full := _destroy_around_data(build, workspace)):
            kept += full
            continue
        plan = workspace.plan(destroy=True)
        workspace.apply(plan)
        build.ledger.strike(entry)
        groups.append(plan.outline())
    return RunResult(outcome="succeeded", plan=Plan(groups=tuple(groups)), kept=tuple(kept))


def _destroy_around_data(build: Build, workspace: Workspace) -> list[str]:
    """Name the buckets that hold data. They stay in the state, for a later deploy or destroy to find."""
    state = workspace.state()
    buckets = state.of_type(_BUCKET)
    if not buckets:
        return []
    # Whatever could still write to a bucket goes before the bucket is looked into.
    state = _destroy_all_but(workspace, state, buckets)
    full = [bucket for bucket in buckets if _holds_data(build, bucket.attributes["name"])]
    if full:
        _destroy_all_but(workspace, state, full)
    names = [bucket.attributes["name"] for bucket in full]
    for name in names:
        build.reporter.say(f"Kept gs://{name}, which holds data.")
    return names


def _destroy_all_but(workspace: Workspace, state: State, buckets: list[Resource]) -> State:
    spared = {bucket.address for bucket in buckets}
    foundations = {address for bucket in buckets for address in bucket.dependencies}
    targets = [
        resource.address
        for resource in state.resources
        if resource.address not in spared and re.sub(r'\[(\d+|".*?")\]', "", resource.address) not in foundations
    ]
    if not targets:
        return state
    plan = workspace.plan(destroy=True, targets=targets)
    if lost := spared.intersection(change.address for change in plan.changes):
        message = f"The rest cannot be destroyed without {', '.join(sorted(lost))}, which may hold data."
        raise Refusal("holds-data", message, "Save the data, then destroy the deployment.")
    return workspace.apply(plan)


def _holds_data(build: Build, bucket: str) -> bool:
    try:
        return bool(build.artifacts.storage.list(bucket, "", 1, versions=True))
    except Refusal as refusal:
        return refusal.code != "not_found"

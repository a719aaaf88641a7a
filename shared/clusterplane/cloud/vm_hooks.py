"""What our VM modules need done around an apply, and would otherwise ask of `local-exec`.

Each module leaves its order in a `terraform_data` resource. `say` is called at every poll, and may raise to cancel.
"""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any

from clusterplane.cloud import rest
from clusterplane.findings import Refusal, Unavailable

Json = dict[str, Any]
Say = Callable[[str], None]

BEFORE_APPLY = "terraform_data.slurm_compute_cleanup"
AFTER_APPLY = "terraform_data.wait_for_startup"

_POLL_SECONDS = 2
_PATIENCE_SECONDS = 30 * 60
# What Google's guest agent prints, in its older and its newer words.
_SCRIPT_FAILED = re.compile(r'startup-script(?:-url)?"? (?:failed with error: )?(?:exit status [1-9]\d*|signal: \w+)')
_SCRIPTS_ENDED = re.compile(r"Finished running startup scripts|No startup scripts to run")


def before_apply(plan: Json, say: Say) -> None:
    """Removes what each Slurm cluster that the plan deletes has made for itself."""
    for resource in plan.get("resource_changes", ()):
        change = resource["change"]
        if _is(resource, BEFORE_APPLY) and "delete" in change["actions"] and change["before"]["input"]["enabled"]:
            _remove_compute_nodes(change["before"]["input"], say)


def after_apply(state: Json, say: Say) -> None:
    """Waits for the startup scripts of the VMs that wait-for-startup names."""
    for resource in _resources(state.get("values", {}).get("root_module", {})):
        if _is(resource, AFTER_APPLY):
            order = resource["values"]["input"]
            deadline = time.monotonic() + order["timeout"]
            for name in order["names"]:
                _wait_for_startup(f"projects/{order['project']}/zones/{order['zone']}/instances/{name}", deadline, say)


def _remove_compute_nodes(order: Json, say: Say) -> None:
    project = f"projects/{order['project']}"
    controller = f"{project}/{order['controller']}"
    _if_present("POST", f"{controller}/stop")  # or it would replace the nodes as they go
    for _ in _polls(say, f"{controller} is still stopping."):
        if _if_present("GET", controller).get("status", "TERMINATED") == "TERMINATED":
            break

    ours = " AND ".join(f'labels.{key}="{value}"' for key, value in order["labels"].items())
    _delete_all(lambda: _everywhere(project, "instances", ours), say)
    prefix = f"{order['policy_prefix']}-"
    _delete_all(
        lambda: (each for each in _everywhere(project, "resourcePolicies") if each["name"].startswith(prefix)), say
    )


def _delete_all(find: Callable[[], Iterator[Json]], say: Say) -> None:
    """Looks again until none is left, since a request that the controller had sent may yet add some."""
    asked = set()
    for _ in _polls(say, "The Slurm cluster's compute nodes are still being deleted."):
        found = list(find())
        if not found:
            return
        for each in found:
            path = each["selfLink"][each["selfLink"].index("projects/") :]
            if path not in asked and each.get("status") not in ("PROVISIONING", "STAGING", "STOPPING", "CREATING"):
                say(f"Deleting {each['name']}, which the Slurm controller created.")
                _if_present("DELETE", path)
                asked.add(path)


def _wait_for_startup(vm: str, deadline: float, say: Say) -> None:
    name = vm.rpartition("/")[2]
    say(f"Waiting for the startup script of {name}.")
    if _call("GET", vm)["status"] in ("TERMINATED", "SUSPENDED"):
        say(f"{name} is not running, so there is nothing to wait for.")
        return
    page = _call("GET", f"{vm}/serialPort")
    log, has_lost_its_start = page.get("contents", ""), int(page.get("start", 0)) > 0
    hint = "Read its log with `gcloud compute instances get-serial-port-output`."
    while not _SCRIPTS_ENDED.search(log):
        if has_lost_its_start:
            say(f"{name} booted so long ago that its log no longer tells how that went.")
            return
        if time.monotonic() > deadline:
            raise Refusal("startup_timeout", f"The startup script of {name} did not finish in time.", hint)
        say("")
        time.sleep(_POLL_SECONDS)
        page = _call("GET", f"{vm}/serialPort", start=page.get("next", "0"))
        log += page.get("contents", "")
    if failure := _SCRIPT_FAILED.search(log):
        raise Refusal("startup_failed", f"The startup script of {name} failed: {failure[0]}.", hint)


def _polls(say: Say, still: str) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        say("")
        time.sleep(_POLL_SECONDS)
    raise Unavailable(still)


def _is(resource: Json, address: str) -> bool:
    return f"{resource['type']}.{resource['name']}" == address


def _resources(module: Json) -> Iterator[Json]:
    yield from module.get("resources", ())
    for child in module.get("child_modules", ()):
        yield from _resources(child)


def _everywhere(project: str, collection: str, condition: str | None = None) -> Iterator[Json]:
    page: Json = {"nextPageToken": None}
    while "nextPageToken" in page:
        page = _call("GET", f"{project}/aggregated/{collection}", filter=condition, pageToken=page["nextPageToken"])
        for scope in page.get("items", {}).values():
            yield from scope.get(collection, ())


def _if_present(method: str, path: str) -> Json:
    try:
        return _call(method, path)
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise
        return {}


def _call(method: str, path: str, **query: str | None) -> Json:
    return rest.call("compute", f"compute/v1/{path}", params={k: v for k, v in query.items() if v}, method=method)

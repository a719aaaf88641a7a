"""Applies a saved plan, with the help that Terraform needs from Google's APIs. Builds and the command line share it.

A busy cluster or an expired token gets a few more tries. A retry plans again, and goes on only if the new plan is
what was left of the first.
"""

import contextlib
import json
import re
from collections.abc import Callable

import tenacity

from clusterplane.cloud import compute
from clusterplane.deployment.failures import Failed
from clusterplane.deployment.runs import Failure
from clusterplane.deployment.state import NODE_POOL, State
from clusterplane.deployment.terraform import SavedPlan, Terraform
from clusterplane.findings import Refusal, Unavailable

TRIES = {"busy": 5, "expired_token": 2}
FIRST_WAIT_SECONDS = 5
_POOL_ID = re.compile(r"projects/[^/\s]+/(?:locations|zones)/[^/\s]+/clusters/[^/\s]+/nodePools/[\w-]+")
# Our modules ask for the work of vm_hooks through these resources. Without them, Terraform is spared a run.
_BEFORE_APPLY = ".terraform_data.slurm_compute_cleanup"
_AFTER_APPLY = ".terraform_data.wait_for_startup"

Say = Callable[[str], None]


def retrying(terraform: Terraform, say: Say) -> tenacity.Retrying:
    def worth_another_try(attempt: tenacity.RetryCallState) -> bool:
        error = attempt.outcome.exception() if attempt.outcome else None
        if not isinstance(error, Failed):
            return False
        return all(attempt.attempt_number < TRIES.get(failure.kind, 0) for failure in error.failures)

    return tenacity.Retrying(
        retry=worth_another_try,
        wait=tenacity.wait_exponential(multiplier=FIRST_WAIT_SECONDS),
        sleep=terraform.supervisor.pause,
        before_sleep=lambda attempt: say(f"That failure may pass. Trying again in {attempt.upcoming_sleep:.0f}s."),
    )


def apply(terraform: Terraform, plan: SavedPlan, say: Say) -> State:
    """Carry the plan out, and return the state that results."""

    def report(line: str) -> None:
        terraform.supervisor.pause()
        if line:
            say(line)

    if any(change.destructive and _BEFORE_APPLY in change.address for change in plan.changes):
        from clusterplane.cloud.vm_hooks import before_apply

        before_apply(plan.shown, report)
    if not plan.is_empty:
        try:
            _apply_patiently(terraform, plan, say)
        except Failed as failed:
            raise Failed(_with_blockers(terraform, each) for each in failed.failures) from failed
    state = terraform.state()
    if not plan.destroys and any(_AFTER_APPLY in resource.address for resource in state.resources):
        from clusterplane.cloud.vm_hooks import after_apply

        after_apply(json.loads(terraform.capture("show", "-json")), report)
    return state


def _apply_patiently(terraform: Terraform, plan: SavedPlan, say: Say) -> None:
    for attempt in retrying(terraform, say):
        with attempt:
            try:
                terraform.apply(plan if attempt.retry_state.attempt_number == 1 else _rest_of(terraform, plan))
            except Failed as failed:
                cleared = [_clear_broken_pool(terraform, failure, say) for failure in failed.failures]
                if not any(cleared):
                    raise
                terraform.apply(_rest_of(terraform, plan))


def _rest_of(terraform: Terraform, first: SavedPlan) -> SavedPlan:
    rest = terraform.plan_again(first)
    agreed = {change.address: change for change in first.changes}
    for change in rest.changes:
        if change.address not in agreed or (change.destructive and not agreed[change.address].destructive):
            message = f"After a failure, going on would {change.action} {change.address}, which was not planned."
            hint = "Run it again to see the new plan."
            raise Failed([Failure(kind="unknown", message=message, hint=hint, module=change.module)])
    return rest


def _clear_broken_pool(terraform: Terraform, failure: Failure, say: Say) -> bool:
    """A pool whose creation failed can exist in an error state without Terraform having recorded it."""
    pool = _POOL_ID.search(failure.message)
    if not (pool and f".{NODE_POOL}." in failure.address and "already exists" in failure.message.lower()):
        return False
    deleted = compute.delete_pool_if_broken(pool[0], terraform.supervisor.pause)
    if deleted:
        say(f"Deleted {pool[0]}, which an earlier attempt left in an error state.")
    return deleted


def _with_blockers(terraform: Terraform, failure: Failure) -> Failure:
    """Compute Engine names only one user of a network. Name every firewall rule that is not ours."""
    if failure.kind == "in_use":
        with contextlib.suppress(Refusal, Unavailable):
            if rules := compute.foreign_firewall_rules(terraform.state()):
                names = " ".join(rule.rpartition("/")[2] for rule in rules)
                command = f"gcloud compute firewall-rules delete {names} --project {rules[0].split('/')[1]}"
                hint = f"Firewall rules that the blueprint did not make are in the way. Run `{command}`, and try again."
                return failure.model_copy(update={"hint": hint})
    return failure

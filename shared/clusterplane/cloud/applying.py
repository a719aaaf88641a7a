"""Applies a saved plan, with the help that Terraform needs from Google's APIs. Builds and the command line share it.

A busy cluster or an expired token gets a few more tries. A retry plans again, and goes on only if the new plan is
what was left of the first.
"""

import contextlib
import json
import re
from collections.abc import Callable

import tenacity

from clusterplane.cloud import compute, vm_hooks
from clusterplane.deployment.failures import Failed, classify
from clusterplane.deployment.runs import Failure
from clusterplane.deployment.state import NODE_POOL, State
from clusterplane.deployment.terraform import SavedPlan, Terraform
from clusterplane.findings import Refusal, Unavailable

TRIES = {"busy": 5, "expired_token": 2}
FIRST_WAIT_SECONDS = 5
_POOL_ID = re.compile(r"projects/[^/\s]+/(?:locations|zones)/[^/\s]+/clusters/[^/\s]+/nodePools/[\w-]+")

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

    if any(change.destructive and vm_hooks.BEFORE_APPLY in change.address for change in plan.changes):
        vm_hooks.before_apply(plan.shown, report)
    if not plan.is_empty:
        try:
            _apply_patiently(terraform, plan, say)
        except Failed as failed:
            raise Failed(_explained(terraform, each) for each in failed.failures) from failed
    state = terraform.state()
    if not plan.destroys and any(vm_hooks.AFTER_APPLY in resource.address for resource in state.resources):
        vm_hooks.after_apply(json.loads(terraform.capture("show", "-json")), report)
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
    agreed = {change.address: change.action for change in first.changes}
    for change in rest.changes:
        # What this very apply left half made may be replaced; what it was only to update may not.
        if change.address not in agreed or (change.destructive and agreed[change.address] == "update"):
            message = f"After a failure, going on would {change.action} {change.address}, which was not planned."
            hint = "Run it again to see the new plan."
            raise Failed([Failure(kind="unknown", message=message, hint=hint, module=change.module)])
    return rest


def _clear_broken_pool(terraform: Terraform, failure: Failure, say: Say) -> bool:
    """A pool whose creation failed can exist in an error state without Terraform having recorded it."""
    pool = _POOL_ID.search(failure.message)
    if not (pool and f".{NODE_POOL}." in failure.address and "already exists" in failure.message.lower()):
        return False
    if not compute.breakage(pool[0]):
        return False
    say(f"Deleting {pool[0]}, which an earlier attempt left in an error state.")
    compute.delete_pool(pool[0], terraform.supervisor.pause)
    return True


def _explained(terraform: Terraform, failure: Failure) -> Failure:
    with contextlib.suppress(Refusal, Unavailable):
        if failure.kind == "in_use":
            return _with_foreign_rules(terraform.state(), failure)
        if "in the error state" in failure.message:
            return _with_cause(terraform.state(), failure)
    return failure


def _with_foreign_rules(state: State, failure: Failure) -> Failure:
    """Compute Engine names only one user of a network."""
    rules = compute.foreign_firewall_rules(state)
    if not rules:
        return failure
    names = " ".join(rule.rpartition("/")[2] for rule in rules)
    command = f"gcloud compute firewall-rules delete {names} --project {rules[0].split('/')[1]}"
    hint = f"Firewall rules that the blueprint did not make are in the way. Run `{command}`, and try again."
    return failure.model_copy(update={"hint": hint})


def _with_cause(state: State, failure: Failure) -> Failure:
    """The provider says that a pool or cluster came up broken, but drops GKE's reason, such as a stock-out."""
    causes = [compute.breakage(each.attributes["id"]) for each in state.resources if each.address == failure.address]
    message = ". ".join(filter(None, [failure.message, *causes]))
    return classify(message, group=failure.group, module=failure.module, address=failure.address)

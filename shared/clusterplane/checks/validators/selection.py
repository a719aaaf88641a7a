"""Which validators run, and on what: the blueprint's list, then each default that the list does not name."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from clusterplane.blueprint.model import Validator
from clusterplane.blueprint.spelling import suggest
from clusterplane.checks.fields import Field, error
from clusterplane.checks.rules.locations import check_zone
from clusterplane.checks.validators import online, quota, usage
from clusterplane.checks.validators.questions import Question
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.settings import field
from clusterplane.findings import Finding


class Definition(NamedTuple):
    """`run(view, **inputs)` yields findings, or questions for the cloud."""

    run: Callable[..., Iterator[Finding | Question]]
    inputs: tuple[str, ...] = ()  # by default, the vars of these names
    when_listed: tuple[str, ...] = ()  # further inputs of an entry in the blueprint
    is_online: bool = True


def _zone_in_region(view: View, project_id: Field, region: Field, zone: Field) -> Iterator[Finding]:
    return check_zone(zone, region)  # the names alone tell


QUOTA = "test_quota_availability"
VALIDATORS = {
    "test_module_not_used": Definition(usage.unused_modules, is_online=False),
    "test_deployment_variable_not_used": Definition(usage.unused_variables, is_online=False),
    "test_project_exists": Definition(online.project_exists, ("project_id",)),
    "test_apis_enabled": Definition(online.apis_enabled, ("project_id",)),
    "test_gcsfuse_iam_role_exists": Definition(online.gcsfuse_role_exists, ("project_id",)),
    "test_region_exists": Definition(online.region_exists, ("project_id", "region")),
    "test_zone_exists": Definition(online.zone_exists, ("project_id", "zone")),
    "test_machine_type_in_zone": Definition(online.machine_type_in_zone, ("project_id", "zone"), ("machine_type",)),
    "test_disk_type_in_zone": Definition(online.disk_type_in_zone, ("project_id", "zone"), ("disk_type",)),
    "test_reservation_exists": Definition(online.reservation_exists, ("project_id", "zone"), ("reservation_name",)),
    "test_zone_in_region": Definition(_zone_in_region, ("project_id", "region", "zone"), is_online=False),
    QUOTA: Definition(quota.quota_availability, ("project_id",)),
}


def run(view: View, skipped: Collection[str], *, is_online: bool) -> Iterator[tuple[str, Finding | Question]]:
    """Each finding or question, with the name of its validator."""
    chosen = []
    for entry in view.blueprint.validators:
        if entry.name not in skipped:
            inputs = {name: field(partial(view.resolver.node, node)) for name, node in entry.inputs.items()}
            if entry.name == QUOTA:  # which alone forgives inputs that it does not know
                inputs = {name: given for name, given in inputs.items() if name in ("project_id", "region")}
            mistakes = list(_mistakes(entry, inputs))
            yield from ((entry.name, mistake) for mistake in mistakes)
            chosen += [] if mistakes else [(entry.name, inputs)]
    not_by_default = {QUOTA, *skipped, *(entry.name for entry in view.blueprint.validators)}
    for name, definition in VALIDATORS.items():
        if name not in not_by_default:
            chosen.append((name, {each: view.var(each) for each in definition.inputs}))
    for name, inputs in chosen:
        definition = VALIDATORS[name]
        if (is_online or not definition.is_online) and all(inputs[each].text for each in definition.inputs):
            yield from ((name, result) for result in definition.run(view, **inputs))


def _mistakes(entry: Validator, inputs: dict[str, Field]) -> Iterator[Finding]:
    heading = Field.at(entry.position, entry.name)
    if entry.name not in VALIDATORS:
        hint = suggest(entry.name, VALIDATORS) or "Any other rule can be listed only to skip it."
        yield error("validator-unknown", f"There is no validator {heading}.", hint, heading)
        return
    wanted = VALIDATORS[entry.name].inputs + VALIDATORS[entry.name].when_listed
    hint = f"Its inputs are {', '.join(wanted)}." if wanted else "It takes no inputs."
    for name in wanted:
        if name not in inputs:
            yield error("validator-inputs", f"{entry.name} needs the input {name}.", hint, heading)
    for name, given in inputs.items():
        if name not in wanted and entry.name != QUOTA:
            yield error("validator-inputs", f"{entry.name} has no input {given.derive(name)}.", hint, given)
        elif not isinstance(given.value, str) and not given.is_unknown:
            yield error("validator-inputs", f"The input {name} must be a string, not {given}.", "Quote it.", given)

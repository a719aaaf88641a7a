"""The validators that need no cloud."""

from collections.abc import Callable, Iterator

from clusterplane.checks.fields import Field, error
from clusterplane.checks.rules.locations import check_zone
from clusterplane.checks.validators.selection import Chosen
from clusterplane.checks.view.blueprint import View
from clusterplane.findings import Finding

ALWAYS_USED = ("labels", "deployment_name", "project_id", "region", "zone")


def check(view: View, chosen: Chosen) -> list[Finding]:
    return [finding for name, inputs in chosen if name in CHECKS for finding in CHECKS[name](view, **inputs)]


def unused_modules(view: View) -> Iterator[Finding]:
    for module in view.blueprint.modules.values():
        for name in module.unused:
            message = f'Module "{module.id}" uses "{name.text}", which gives it nothing.'
            hint = "Remove it from `use`: none of its outputs is an input that is still unset."
            yield error("test_module_not_used", message, hint, Field.at(name.position))


def unused_variables(view: View) -> Iterator[Finding]:
    used = {*view.blueprint.used_vars(), *ALWAYS_USED}
    for name, node in view.blueprint.vars.items():
        if name not in used:
            variable = Field.at(node.key, name)
            hint = f"Remove it, or refer to it as $(vars.{name})."
            yield error("test_deployment_variable_not_used", f"Nothing uses the var {variable}.", hint, variable)


def zone_in_region(view: View, project_id: Field, region: Field, zone: Field) -> Iterator[Finding]:
    return check_zone(zone, region)  # the names alone tell


CHECKS: dict[str, Callable[..., Iterator[Finding]]] = {
    "test_module_not_used": unused_modules,
    "test_deployment_variable_not_used": unused_variables,
    "test_zone_in_region": zone_in_region,
}

"""Things that a blueprint declares and never uses."""

from collections.abc import Iterator

from clusterplane.checks.fields import Field, error
from clusterplane.checks.view.blueprint import View
from clusterplane.findings import Finding

ALWAYS_USED = ("labels", "deployment_name", "project_id", "region", "zone")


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

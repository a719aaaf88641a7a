"""Writes the expanded blueprint, which is itself a blueprint and expands to the same text."""

import re
from typing import Any

from clusterplane import __version__
from clusterplane.blueprint import strings, yaml_text
from clusterplane.blueprint.model import LEVELS, Backend, Blueprint, Group, Module, Provider
from clusterplane.blueprint.nodes import Expression, Node

VERSION = f"clusterplane-{__version__}"
_DIGITS = re.compile("[0-9]+")


def dump(blueprint: Blueprint) -> str:
    validators = [
        _present(validator=each.name, inputs=_values(each.inputs), skip=each.skip) for each in blueprint.validators
    ]
    document = _present(
        blueprint_name=blueprint.name,
        ghpc_version=VERSION,
        validators=validators,
        validation_level=LEVELS.index(blueprint.validation_level),
        vars=_values(blueprint.vars),
        deployment_groups=[_group(group) for group in blueprint.groups],
        terraform_backend_defaults=_backend(blueprint.backend_defaults),
    )
    document |= _providers(blueprint.providers)
    document |= _present(toolkit_modules_url=blueprint.modules_url, toolkit_modules_version=blueprint.modules_version)
    document.setdefault("deployment_groups", [])
    return "# Expanded by Clusterplane. Edit the blueprint that it came from, not this file.\n\n" + yaml_text.dump(
        document
    )


def _present(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def _group(group: Group) -> dict[str, Any]:
    heading = _present(group=group.name, terraform_backend=_backend(group.backend))
    return {**heading, **_providers(group.providers), "modules": [_module(module) for module in group.modules]}


def _module(module: Module) -> dict[str, Any]:
    outputs = [
        _present(name=each.name, description=each.description, sensitive=each.sensitive) for each in module.outputs
    ]
    # A null that was dropped still keeps a var of its name out.
    settings = {**module.written, **module.settings}
    fields = _present(
        source=module.source.address,
        kind=module.kind,
        id=module.id,
        use=[name.text for name in module.use],
        outputs=outputs,
        settings=_values(settings),
    )
    return fields | {key: node.plain() for key, node in module.retired.items()}


def _backend(backend: Backend | None) -> dict[str, Any]:
    return _present(type=backend.type, configuration=_values(backend.configuration)) if backend else {}


def _providers(providers: dict[str, Provider] | None) -> dict[str, Any]:
    """An empty map is kept: it means no providers, not the default ones."""
    if providers is None:
        return {}
    listed = {
        name: _present(source=each.source, version=each.version, configuration=_values(each.configuration))
        for name, each in sorted(providers.items())
    }
    return {"terraform_providers": listed}


def _values(nodes: dict[str, Node]) -> dict[str, Any]:
    return {name: _value(nodes[name]) for name in sorted(nodes, key=_natural)}


def _value(node: Node) -> Any:
    if isinstance(node.value, dict):
        return _values(node.value)
    if isinstance(node.value, list):
        return [_value(item) for item in node.value]
    return strings.written(node.value) if isinstance(node.value, str | Expression) else node.value


def _natural(name: str) -> tuple[str, str]:
    """`a2` before `a10`."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name

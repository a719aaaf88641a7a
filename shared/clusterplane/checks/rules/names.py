"""The names that modules derive for their resources: their form, their length, and that none is taken twice."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clusterplane.checks.fields import error, warning
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.resources import Resource
from clusterplane.findings import Finding, Position


class Form(NamedTuple):
    longest: int = 63
    shortest: int = 1
    pattern: str = r"[a-z]([-a-z0-9]*[a-z0-9])?"
    advice: str = "Use lower-case letters, digits and hyphens; start with a letter and do not end with a hyphen."


COMPUTE = Form()
_DOTTED_ADVICE = "Use lower-case letters, digits, hyphens and dots; start and end with a letter or a digit."
FORMS = {
    "service account": Form(30, 6),
    "cluster": Form(40),
    "node pool": Form(40),
    "Kubernetes Network": Form(41, 1, r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?", _DOTTED_ADVICE),
    "bucket": Form(63, 3, r"[a-z0-9]([-._a-z0-9]*[a-z0-9])?", _DOTTED_ADVICE),
}


def check(view: View) -> Iterator[Finding]:
    # One setting feeds many names. The longest of them says by how much to shorten it.
    by_place: dict[tuple[str, Position], Finding] = {}
    for resource in sorted(view.resources, key=lambda each: -_excess(each)):
        for finding in check_name(resource):
            by_place.setdefault((finding.rule, finding.position), finding)
    yield from by_place.values()
    yield from _repeats(view)


def check_name(resource: Resource) -> Iterator[Finding]:
    name, form = resource.name, FORMS.get(resource.kind, COMPUTE)
    if not isinstance(name.value, str):
        return
    length = len(name.value)
    if not re.fullmatch(form.pattern, name.value):
        yield error("name-invalid", f"{_subject(resource)} is not allowed.", form.advice, name)
    elif length > form.longest:
        message = f"{_subject(resource)} has {length} characters; the limit is {form.longest}."
        yield error("name-too-long", message, f"Shorten what it is made from by {length - form.longest}.", name)
    elif length < form.shortest:
        message = f"{_subject(resource)} has {length} characters; it needs {form.shortest}."
        yield error("name-too-short", message, "Choose a longer name.", name)


def _subject(resource: Resource) -> str:
    return f'The {resource.kind} name {resource.name} of module "{resource.settings.id}"'


def _excess(resource: Resource) -> int:
    return max(len(resource.name.text or "") - FORMS.get(resource.kind, COMPUTE).longest, 0)


def _repeats(view: View) -> Iterator[Finding]:
    namesakes: dict[str | None, list[Resource]] = {}
    for resource in view.resources:
        namesakes.setdefault(resource.address, []).append(resource)
    namesakes.pop(None, None)
    # A network that is made twice has all of its parts twice.
    by_modules: dict[tuple[str, str], list[Resource]] = {}
    for same in namesakes.values():
        if len(same) > 1:
            by_modules.setdefault((same[0].settings.id, same[1].settings.id), same)
    return (_repeat(*same) for same in by_modules.values())


def _repeat(first: Resource, second: Resource, *others: Resource) -> Finding:
    modules = " and ".join(dict.fromkeys(f'"{each.settings.id}"' for each in (first, second)))
    message = f"The {second.kind} {second.name} is created {2 + len(others)} times, first by {modules}."
    if second.name.place().position != first.name.place().position:
        return error("name-repeated", message, "Give each a name of its own.", second.name, first.name)
    # Both come from one line, such as the deployment's name, so it is the module that must change.
    fields = (second.settings["name"], second.settings.heading, first.settings.heading)
    if second.kind == "subnet" and second.settings["subnetworks"].is_unset:
        return warning("default-subnet-repeated", message, "Set subnetwork_name on each.", *fields)
    return error("name-repeated", message, "Give each a name of its own.", *fields)

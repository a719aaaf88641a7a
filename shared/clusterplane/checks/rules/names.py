"""The names that modules derive for their resources: their form, their length, and that none is taken twice."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clusterplane.checks.fields import error
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.resources import Resource
from clusterplane.findings import Finding, Position


class Form(NamedTuple):
    longest: int = 63
    shortest: int = 1
    pattern: re.Pattern[str] = re.compile(r"[a-z]([-a-z0-9]*[a-z0-9])?")
    advice: str = "Use lower-case letters, digits and hyphens; start with a letter and do not end with a hyphen."


_DOTTED_ADVICE = "Use lower-case letters, digits, hyphens and dots; start and end with a letter or a digit."
FORMS = {
    "service account": Form(30, 6),
    "cluster": Form(40),
    "node pool": Form(40),
    "Kubernetes Network": Form(41, 1, re.compile(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?"), _DOTTED_ADVICE),
    "bucket": Form(63, 3, re.compile(r"[a-z0-9]([-._a-z0-9]*[a-z0-9])?"), _DOTTED_ADVICE),
}


def check(view: View) -> Iterator[Finding]:
    # One setting feeds many names. The longest of them says by how much to shorten it.
    by_place: dict[tuple[str, Position], Finding] = {}
    for resource in sorted(view.resources, key=lambda each: -_excess(each)):
        for finding in check_name(resource):
            by_place.setdefault((finding.rule, finding.position), finding)
    for finding in _repeats(view):
        by_place.setdefault((finding.rule, finding.position), finding)
    yield from by_place.values()


def check_name(resource: Resource) -> Iterator[Finding]:
    name, form = resource.name, FORMS.get(resource.kind, Form())
    if not isinstance(name.value, str):
        return
    subject = f'The {resource.kind} name {name} of module "{resource.settings.id}"'
    if not form.pattern.fullmatch(name.value):
        yield error("name-invalid", f"{subject} is not allowed.", form.advice, name)
    elif _excess(resource) > 0:
        message = f"{subject} has {len(name.value)} characters; the limit is {form.longest}."
        yield error("name-too-long", message, f"Shorten what it is made from by {_excess(resource)}.", name)
    elif len(name.value) < form.shortest:
        message = f"{subject} has {len(name.value)} characters; it needs {form.shortest}."
        yield error("name-too-short", message, "Choose a longer name.", name)


def _excess(resource: Resource) -> int:
    return len(resource.name.text or "") - FORMS.get(resource.kind, Form()).longest


def _repeats(view: View) -> Iterator[Finding]:
    first: dict[str, Resource] = {}
    reported = set()
    for resource in view.resources:
        earlier = first.setdefault(resource.address, resource) if resource.address else resource
        pair = (earlier.settings.id, resource.settings.id)
        if earlier is not resource and pair not in reported:
            reported.add(pair)
            owners = (
                f'Module "{pair[0]}" creates' if pair[0] == pair[1] else f'Modules "{pair[0]}" and "{pair[1]}" create'
            )
            message = f"{owners} the {resource.kind} {resource.name} twice."
            # Where both names come from the same line, such as the deployment's name, the module is what must change.
            is_shared = resource.name.place().position == earlier.name.place().position
            later = resource.settings.heading if is_shared else resource.name
            yield error("name-repeated", message, "Give each a name of its own.", later, earlier.name)

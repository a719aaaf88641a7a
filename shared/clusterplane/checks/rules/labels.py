"""Resource labels, node labels and taints."""

import re
import unicodedata
from collections.abc import Iterator

from clusterplane.blueprint.spelling import suggest
from clusterplane.checks.fields import Field, error
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.manifests import find_all
from clusterplane.findings import Finding

LONGEST_LABEL = 63
POOL_EFFECTS = ("NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE")
POD_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_NODE_LABEL_PART = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"


def check(view: View) -> Iterator[Finding]:
    yield from _resource_labels(view.var("labels"), {})
    for settings in view.settings.values():
        if settings.kind and "labels" in settings.module.written:
            yield from _resource_labels(settings["labels"], view.var("labels").entries)
    for pool in view.pools:
        for key, label in pool.settings["kubernetes_labels"].entries.items():
            yield from _node_label(label.derive(key), label)
        for taint in pool.settings["taints"].items:
            yield from _node_label(taint["key"], taint["value"])
            yield from _effect(taint["effect"], POOL_EFFECTS, "a node pool")
    for manifest in view.objects:
        for tolerations in find_all(manifest.body, "tolerations", "nodeTaints"):
            for toleration in tolerations.items:
                yield from _effect(toleration["effect"], POD_EFFECTS, "a Kubernetes object")


def _resource_labels(labels: Field, checked: dict[str, Field]) -> Iterator[Finding]:
    hint = f"Use up to {LONGEST_LABEL} lower-case letters, digits, `_` and `-`; a key starts with a letter."
    for key, label in labels.entries.items():
        if key in checked and checked[key].value == label.value:
            continue
        if not (key[:1].isalpha() and _is_label(key)):
            yield error("resource-label", f"{label.derive(key)} cannot be the key of a label.", hint, label)
        elif label.text and not _is_label(label.text):
            yield error("resource-label", f"{label} cannot be the value of a label.", hint, label)


def _is_label(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and all(
        letter in "_-" or unicodedata.category(letter) in ("Ll", "Lo", "Nd", "Nl", "No") for letter in text
    )


def _node_label(key: Field, value: Field) -> Iterator[Finding]:
    for part, pattern in ((key, rf"([-.a-z0-9]{{1,253}}/)?{_NODE_LABEL_PART}"), (value, _NODE_LABEL_PART)):
        if part.text and not re.fullmatch(pattern, part.text, re.ASCII):
            hint = "Use up to 63 letters, digits, `-`, `_` and `.`, with a letter or a digit at each end."
            yield error("node-label", f"Kubernetes does not allow {part} in a node's label or taint.", hint, part)


def _effect(effect: Field, spellings: tuple[str, ...], owner: str) -> Iterator[Finding]:
    if effect.text and effect.text not in spellings:
        by_letters = {spelling.replace("_", "").lower(): spelling for spelling in spellings}
        meant = by_letters.get(effect.text.replace("_", "").lower())
        hint = f"Write {meant}." if meant else suggest(effect.text, spellings) or f"Use {', '.join(spellings)}."
        yield error("taint-effect", f"{effect} is not how {owner} spells a taint's effect.", hint, effect)

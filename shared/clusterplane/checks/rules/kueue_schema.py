"""The fields of Kueue's objects. Kubernetes refuses or silently drops any other."""

import re
from collections.abc import Iterator
from typing import Any

from clusterplane.blueprint.spelling import suggest
from clusterplane.checks.fields import Field, error, warning
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.manifests import Manifest
from clusterplane.findings import Finding

GROUP = "kueue.x-k8s.io"
DESCRIBED_RELEASE = "0.17."

# A dict is an object, whose required fields end in `!`; a list holds its one element; a tuple is a choice of
# strings; QUANTITY is one; None is anything.
Shape = Any
QUANTITY = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?"


def _fields(names: str, **shaped: Shape) -> Shape:
    return {name: shaped.get(name.rstrip("!")) for name in names.split()}


_STOP = ("None", "Hold", "HoldAndDrain")
_QUOTA = {"name!": None, "nominalQuota!": QUANTITY, "borrowingLimit": QUANTITY, "lendingLimit": QUANTITY}
_V1BETA2 = {
    "AdmissionCheck": _fields("controllerName! parameters", parameters=_fields("apiGroup! kind! name!")),
    "ClusterQueue": _fields(
        "admissionChecksStrategy admissionScope cohortName fairSharing flavorFungibility namespaceSelector preemption "
        "queueingStrategy resourceGroups stopPolicy",
        admissionChecksStrategy=_fields("admissionChecks!", admissionChecks=[_fields("name! onFlavors")]),
        admissionScope=_fields("admissionMode!"),
        fairSharing=_fields("weight"),
        flavorFungibility=_fields("preference whenCanBorrow whenCanPreempt"),
        namespaceSelector=_fields("matchExpressions matchLabels", matchExpressions=[_fields("key! operator! values")]),
        preemption=_fields(
            "borrowWithinCohort reclaimWithinCohort withinClusterQueue",
            borrowWithinCohort=_fields("maxPriorityThreshold policy"),
            reclaimWithinCohort=("Never", "LowerPriority", "Any"),
            withinClusterQueue=("Never", "LowerPriority", "LowerOrNewerEqualPriority"),
        ),
        queueingStrategy=("StrictFIFO", "BestEffortFIFO"),
        resourceGroups=[
            _fields("coveredResources! flavors!", flavors=[_fields("name! resources!", resources=[_QUOTA])])
        ],
        stopPolicy=_STOP,
    ),
    "LocalQueue": _fields("clusterQueue fairSharing stopPolicy", fairSharing=_fields("weight"), stopPolicy=_STOP),
    "ProvisioningRequestConfig": _fields(
        "managedResources parameters podSetMergePolicy podSetUpdates provisioningClassName! retryStrategy",
        podSetUpdates=_fields("nodeSelector", nodeSelector=[_fields("key! valueFromProvisioningClassDetail!")]),
        retryStrategy=_fields("backoffBaseSeconds backoffLimitCount backoffMaxSeconds"),
    ),
    "ResourceFlavor": _fields(
        "nodeLabels nodeTaints tolerations topologyName",
        nodeTaints=[_fields("effect! key! timeAdded value")],
        tolerations=[_fields("effect key operator tolerationSeconds value")],
    ),
    "Topology": _fields("levels!", levels=[_fields("nodeLabel!")]),
}
_V1BETA1 = {
    **_V1BETA2,
    "AdmissionCheck": {**_V1BETA2["AdmissionCheck"], "retryDelayMinutes": None},
    "ClusterQueue": {
        **{name: shape for name, shape in _V1BETA2["ClusterQueue"].items() if name != "cohortName"},
        **_fields(
            "admissionChecks admissionChecksStrategy cohort",
            admissionChecksStrategy=_fields("admissionChecks", admissionChecks=[_fields("name! onFlavors")]),
        ),
    },
}
SPECS = {f"{GROUP}/v1beta1": _V1BETA1, f"{GROUP}/v1beta2": _V1BETA2}


def check(view: View) -> Iterator[Finding]:
    releases = [install.settings["kueue"]["version"].text for install in view.installs.values()]
    is_described = all(release.lstrip("v").startswith(DESCRIBED_RELEASE) for release in releases if release)
    for manifest in view.objects:
        shape = SPECS.get(manifest.body["apiVersion"].text or "", {}).get(manifest.kind or "")
        if shape:
            whole = _fields("apiVersion kind metadata spec status", spec=shape)
            yield from _conform(manifest, manifest.body, whole, is_described)


def _conform(manifest: Manifest, given: Field, shape: Shape, is_described: bool) -> Iterator[Finding]:
    if shape is None or given.value is None or given.is_unknown:
        return
    if shape == QUANTITY:
        if not re.fullmatch(QUANTITY, str(given.value)):
            yield error(
                "kueue-field", f"{given.name} cannot be {given}.", "Write a quantity, such as 8 or 64Gi.", given
            )
    elif isinstance(shape, tuple):
        if given.value not in shape:
            yield error("kueue-field", f"{given.name} cannot be {given}.", f"Choose from {', '.join(shape)}.", given)
    elif not isinstance(given.value, type(shape)):
        wanted = "a list" if isinstance(shape, list) else "a map"
        yield error("kueue-field", f"Kueue expects {wanted} in {given.name}, not {given}.", f"Write {wanted}.", given)
    elif isinstance(shape, list):
        for item in given.items:
            yield from _conform(manifest, item, shape[0], is_described)
    else:
        fields = {name.rstrip("!"): inner for name, inner in shape.items()}
        for name, entry in given.entries.items():
            if name in fields:
                yield from _conform(manifest, entry, fields[name], is_described)
            else:
                yield _unknown_field(manifest, entry, list(fields), is_described)
        for name in (name[:-1] for name in shape if name.endswith("!") and given[name[:-1]].value is None):
            message = f"{manifest.kind} {manifest.name} lacks {name} in {given.name}."
            yield error("kueue-field", message, "Add it.", given[name], given)


def _unknown_field(manifest: Manifest, entry: Field, known: list[str], is_described: bool) -> Finding:
    if entry.path == ("spec", "admissionChecks") and manifest.kind == "ClusterQueue":
        message = "A v1beta2 ClusterQueue has no spec.admissionChecks. If it is dropped, nothing asks for nodes."
        hint = "Write `admissionChecksStrategy: {admissionChecks: [{name: ...}]}` instead."
        return error("kueue-admission-checks", message, hint, entry)
    message = f"Kueue {DESCRIBED_RELEASE}x has no field {entry.derive(entry.name)} at this place of a {manifest.kind}."
    hint = suggest(entry.name, known) or f"It has {', '.join(known)}."
    if is_described:
        return error("kueue-field", message, hint, entry)
    return warning("kueue-field-unconfirmed", message, hint, entry)

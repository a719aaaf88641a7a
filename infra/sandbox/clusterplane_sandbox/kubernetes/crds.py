"""The CRDs of GKE and its add-ons: minimal ones that accept any field, or the real ones from a folder."""

import functools
from pathlib import Path

import yaml

from clusterplane_sandbox.kubernetes.folder import Json

# Group -> its version, namespaced kinds and cluster-wide kinds.
GROUPS = {
    "networking.gke.io": ("v1", [], ["Network", "GKENetworkParamSet"]),
    "monitoring.googleapis.com": ("v1", ["PodMonitoring"], ["ClusterPodMonitoring"]),
    "jobset.x-k8s.io": ("v1alpha2", ["JobSet"], []),
    "kueue.x-k8s.io": (
        "v1beta2",
        ["LocalQueue", "Workload"],
        [
            "AdmissionCheck",
            "ClusterQueue",
            "ProvisioningRequestConfig",
            "ResourceFlavor",
            "Topology",
            "WorkloadPriorityClass",
        ],
    ),
    "nvidia.com": ("v1", [], ["ClusterPolicy"]),
    "resource.nvidia.com": ("v1beta1", ["ComputeDomain"], []),
    "kubeflow.org": ("v2beta1", ["MPIJob"], []),
    "cert-manager.io": ("v1", ["Certificate", "Issuer"], ["ClusterIssuer"]),
}

BUILT_INTO_GKE = ("networking.gke.io", "monitoring.googleapis.com")


@functools.cache
def of_group(group: str, real: Path | None) -> list[Json]:
    version, namespaced, cluster_wide = GROUPS[group]
    found = {kind: _minimal(group, version, kind, "Namespaced") for kind in namespaced}
    found |= {kind: _minimal(group, version, kind, "Cluster") for kind in cluster_wide}
    for file in sorted(real.rglob("*.y*ml")) if real else []:
        content = file.read_bytes()
        for document in yaml.load_all(content, yaml.CSafeLoader) if f"group: {group}".encode() in content else []:
            if document and document.get("kind") == "CustomResourceDefinition" and document["spec"]["group"] == group:
                found[document["spec"]["names"]["kind"]] = document | {"spec": _undescribed(document["spec"])}
    return list(found.values())


def _minimal(group: str, version: str, kind: str, scope: str) -> Json:
    plural = {"y": f"{kind[:-1]}ies", "s": f"{kind}es"}.get(kind[-1], f"{kind}s").lower()
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"served": True, "schema": anything, "subresources": {"status": {}}}
    versions = [version, "v1beta1"] if group == "kueue.x-k8s.io" else [version]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": name, "storage": name == version, **served} for name in versions],
        },
    }


def _undescribed(schema: object) -> object:
    """Descriptions are two thirds of a real CRD, and slow every program that handles it."""
    if isinstance(schema, list):
        return [_undescribed(item) for item in schema]
    if isinstance(schema, dict):
        return {k: _undescribed(v) for k, v in schema.items() if not (k == "description" and isinstance(v, str))}
    return schema

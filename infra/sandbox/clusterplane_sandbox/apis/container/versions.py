"""The GKE versions on offer. They are labels: every cluster runs the same Kubernetes."""

from clusterplane_sandbox.rest import errors
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.values import Json

OFFERED = [
    "1.36.1-gke.1500000",
    "1.35.4-gke.1500000",
    "1.34.7-gke.1500000",
    "1.33.11-gke.1500000",
    "1.32.13-gke.1500000",
    "1.31.14-gke.1500000",
]
DEFAULT = OFFERED[2]
CHANNELS = ("RAPID", "REGULAR", "STABLE", "EXTENDED")


def resolve(asked: str | None, default: str = DEFAULT) -> str:
    """The version that an alias such as `1.33` or `latest` stands for. Any full version of an offered minor will do."""
    if not asked or asked == "-":
        return default
    for version in OFFERED:
        if asked == "latest" or asked.split(".")[:2] == version.split(".")[:2]:
            return asked if "-gke." in asked else version
    raise errors.invalid(f'Master version "{asked}" is unsupported.')


class Versions:
    @serves("container.projects.locations.getServerConfig")
    def server_config(self, _call: Call) -> Json:
        return {
            "defaultClusterVersion": DEFAULT,
            "validMasterVersions": OFFERED,
            "validNodeVersions": OFFERED,
            "defaultImageType": "COS_CONTAINERD",
            "validImageTypes": ["COS_CONTAINERD", "UBUNTU_CONTAINERD"],
            "channels": [{"channel": name, "defaultVersion": DEFAULT, "validVersions": OFFERED} for name in CHANNELS],
        }

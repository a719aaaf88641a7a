"""What the online validators ask of Google Cloud. `cloud/lookups.py` answers; this package imports no client."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class CouldNotCheck(Exception):
    """No answer either way: no credentials, no permission, a disabled API, a timeout. Its text is the cause."""


class Quota(NamedTuple):
    limit: float
    usage: float = 0


class Reservation(NamedTuple):
    machine_type: str = ""  # empty when it is not for one machine type, as with TPUs
    must_be_named: bool = True


class Cloud(Protocol):
    """Every method may be called from several threads at once, and may raise CouldNotCheck."""

    def has_project(self, project: str) -> bool: ...

    def has_region(self, project: str, region: str) -> bool: ...

    def has_zone(self, project: str, zone: str) -> bool: ...

    def has_machine_type(self, project: str, zone: str, name: str) -> bool: ...

    def has_disk_type(self, project: str, zone: str, name: str) -> bool: ...

    def disabled_services(self, project: str, services: Sequence[str]) -> list[str]: ...

    def role_members(self, project: str, role: str) -> list[str] | None:
        """Who holds a custom role of the project. None if there is no such role."""

    def reservation(self, project: str, zone: str, name: str) -> Reservation | None:
        """A reservation, or a future reservation."""

    def reservation_zones(self, project: str, name: str) -> list[str]: ...

    def quotas(self, project: str, region: str) -> dict[str, Quota]:
        """Compute Engine's quotas by metric: a region's, or with an empty region the project's."""

    def filestore_quota(self, project: str, region: str, quota_id: str) -> Quota: ...

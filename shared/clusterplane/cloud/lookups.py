"""The read-only questions of the online validators, put to Google's REST APIs."""

import functools
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from clusterplane.checks.cloud import CouldNotCheck, Quota, Reservation
from clusterplane.cloud import clients

if TYPE_CHECKING:
    from requests import Session

TIMEOUT_SECONDS = 10.0
SERVICES_PER_CALL = 20
# Compute Engine answers 400 with one of these reasons for a zone or a name that cannot exist.
_NO_SUCH_THING = ("invalid", "invalidParameter")

Json = dict[str, Any]


class Lookups:
    """Implements `checks.cloud.Cloud`. Credentials are sought at the first question, and only once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def has_project(self, project: str) -> bool:
        return self._compute(project) is not None

    def has_region(self, project: str, region: str) -> bool:
        return self._compute(project, "regions", region) is not None

    def has_zone(self, project: str, zone: str) -> bool:
        return self._compute(project, "zones", zone) is not None

    def has_machine_type(self, project: str, zone: str, name: str) -> bool:
        return self._compute(project, "zones", zone, "machineTypes", name) is not None

    def has_disk_type(self, project: str, zone: str, name: str) -> bool:
        return self._compute(project, "zones", zone, "diskTypes", name) is not None

    def disabled_services(self, project: str, services: Sequence[str]) -> list[str]:
        disabled = []
        for start in range(0, len(services), SERVICES_PER_CALL):
            names = [f"projects/{project}/services/{name}" for name in services[start : start + SERVICES_PER_CALL]]
            found = _expected(self._call("serviceusage", _path("v1", project) + "/services:batchGet", names=names))
            disabled += [
                each["name"].rpartition("/")[2] for each in found.get("services", []) if each.get("state") == "DISABLED"
            ]
        return disabled

    def role_members(self, project: str, role: str) -> list[str] | None:
        found = self._call("iam", _path("v1", project, "roles", role))
        if found is None or found.get("deleted"):
            return None
        policy = _expected(self._call("cloudresourcemanager", _path("v1", project) + ":getIamPolicy", "POST"))
        bindings = [each for each in policy.get("bindings", []) if each["role"] == f"projects/{project}/roles/{role}"]
        return [member for binding in bindings for member in binding.get("members", [])]

    def reservation(self, project: str, zone: str, name: str) -> Reservation | None:
        found = self._compute(project, "zones", zone, "reservations", name)
        if found is None:
            return None if self._compute(project, "zones", zone, "futureReservations", name) is None else Reservation()
        machine_type = found.get("specificReservation", {}).get("instanceProperties", {}).get("machineType", "")
        return Reservation(machine_type, found.get("specificReservationRequired", False))

    def reservation_zones(self, project: str, name: str) -> list[str]:
        scopes = _expected(self._compute(project, "aggregated", "reservations", filter=f'name = "{name}"'))
        return sorted(
            scope.removeprefix("zones/")
            for scope, held in scopes.get("items", {}).items()
            if any(each["name"] == name for each in held.get("reservations", []))
        )

    def quotas(self, project: str, region: str) -> dict[str, Quota]:
        found = _expected(self._compute(project, "regions", region) if region else self._compute(project))
        return {each["metric"]: Quota(each.get("limit", 0), each.get("usage", 0)) for each in found.get("quotas", [])}

    def filestore_quota(self, project: str, region: str, quota_id: str) -> Quota:
        path = _path("v1", project, "locations", "global", "services", "file.googleapis.com", "quotaInfos", quota_id)
        for each in _expected(self._call("cloudquotas", path)).get("dimensionsInfos", []):
            if region in each.get("applicableLocations", []):
                limit = float(each.get("details", {}).get("value", 0))
                return Quota(float("inf") if limit < 0 else limit)
        raise CouldNotCheck(f"Cloud Quotas gives no {quota_id} for {region}")

    def _compute(self, project: str, *segments: str, **query: str) -> Json | None:
        return self._call("compute", _path("compute/v1", project, *segments), "GET", **query)

    def _call(self, api: str, path: str, method: str = "GET", /, **query: str | list[str]) -> Json | None:
        """The answer, or None if the API says that there is no such thing."""
        from google.auth.exceptions import GoogleAuthError
        from requests import RequestException

        with self._lock:
            session = self._session
        if isinstance(session, CouldNotCheck):
            raise session
        try:
            response = session.request(method, f"{clients.endpoint(api)}/{path}", params=query, timeout=TIMEOUT_SECONDS)
            answer: Json = response.json()
        except GoogleAuthError as cause:
            raise CouldNotCheck(f"the credentials were refused ({cause})") from cause
        except RequestException as cause:
            raise CouldNotCheck(f"the {api} API gave no answer ({type(cause).__name__})") from cause
        if response.ok:
            return answer
        error = answer.get("error", {})
        reasons = {each.get("reason") for each in error.get("errors", [])}
        if response.status_code == 404 or (response.status_code == 400 and reasons.intersection(_NO_SUCH_THING)):
            return None
        raise CouldNotCheck(f"the {api} API answered {response.status_code} ({error.get('message', response.reason)})")

    @functools.cached_property
    def _session(self) -> "Session | CouldNotCheck":
        from google.auth.exceptions import GoogleAuthError

        try:
            return clients.session()
        except GoogleAuthError:
            return CouldNotCheck("there are no credentials (run `gcloud auth application-default login`)")


def _path(version: str, project: str, *segments: str) -> str:
    return "/".join([version, "projects", *(quote(segment, safe="") for segment in (project, *segments))])


def _expected(answer: Json | None) -> Json:
    if answer is None:
        raise CouldNotCheck("the API does not know the project or the region")
    return answer

"""Things in Compute Engine and GKE that stand in Terraform's way and that it does not know of."""

import time
from collections.abc import Callable
from typing import Any

from clusterplane.cloud import clients, errors
from clusterplane.deployment.state import State
from clusterplane.findings import Refusal, Unavailable

_POLL_SECONDS = 2
_PATIENCE_SECONDS = 30 * 60
_PATHS = {"compute": "compute/v1", "container": "v1"}

Pause = Callable[[float], None]


def foreign_firewall_rules(state: State) -> list[str]:
    """The ids of the rules on this state's networks that it did not make. Each blocks its network's deletion."""
    networks = {network.attributes["id"] for network in state.of_type("google_compute_network")}
    own = {rule.attributes["id"] for rule in state.of_type("google_compute_firewall")}
    rules = []
    for project in {network.split("/")[1] for network in networks}:
        page: dict[str, Any] = {"nextPageToken": None}
        while "nextPageToken" in page:
            page = _call("GET", "compute", f"projects/{project}/global/firewalls", pageToken=page["nextPageToken"])
            rules += [_id(rule["selfLink"]) for rule in page.get("items", ()) if _id(rule["network"]) in networks]
    return sorted(set(rules) - own)


def delete_firewall_rule(rule: str, pause: Pause) -> None:
    _delete("compute", rule, pause)


def delete_pool_if_broken(pool: str, pause: Pause) -> bool:
    if _call("GET", "container", pool).get("status") != "ERROR":
        return False
    _delete("container", pool, pause)
    return True


def _delete(api: str, resource: str, pause: Pause) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        _call("DELETE", api, resource)
        while _call("GET", api, resource) and time.monotonic() < deadline:
            pause(_POLL_SECONDS)
    except Refusal as refusal:
        if refusal.code == "not_found":
            return
        raise
    raise Unavailable(f"{resource} is still being deleted.")


def _id(link: str) -> str:
    return link[link.index("projects/") :]


def _call(method: str, api: str, path: str, **query: str | None) -> dict[str, Any]:
    from google.api_core.exceptions import from_http_response

    with errors.translated(f"The {api} API"), clients.session() as session:
        url = f"{clients.endpoint(api)}/{_PATHS[api]}/{path}"
        response = session.request(method, url, params=query, timeout=clients.TIMEOUT_SECONDS)
        if not response.ok:
            raise from_http_response(response)
        answer: dict[str, Any] = response.json()
        return answer

"""Cloud Monitoring's dashboards. They are stored, and chart nothing."""

import uuid

from clusterplane_sandbox.apis.projects import Projects
from clusterplane_sandbox.rest import values
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json

METHODS = "monitoring.projects.dashboards"


class Dashboards:
    def __init__(self, resources: Resources, projects: Projects) -> None:
        self._resources = resources
        self._projects = projects

    @serves(f"{METHODS}.create")
    def create(self, call: Call) -> Json:
        dashboard_id = values.last(call.body.get("name", "")) or str(uuid.uuid4())
        name = f"projects/{self._projects.number(call.project)}/dashboards/{dashboard_id}"
        return self._resources.create(f"{call.key}/{dashboard_id}", _dashboard(name, call.body))

    @serves(f"{METHODS}.get")
    def get(self, call: Call) -> Json:
        return self._resources.get(call.key)

    @serves(f"{METHODS}.list")
    def list_dashboards(self, call: Call) -> Json:
        return call.page("dashboards", self._resources.children(call.key))

    @serves(f"{METHODS}.patch")
    def replace(self, call: Call) -> Json:
        return self._resources.put(call.key, _dashboard(self.get(call)["name"], call.body))

    @serves(f"{METHODS}.delete")
    def delete(self, call: Call) -> Json:
        self._resources.delete(call.key)
        return {}


def _dashboard(name: str, settings: Json) -> Json:
    values.check_labels(settings.get("labels", {}))
    return settings | {"name": name, "displayName": settings["displayName"], "etag": values.fingerprint(settings)}

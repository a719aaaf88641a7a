"""Long-running operations. Each is finished by the time that its caller first sees it."""

import uuid

from clusterplane_sandbox.rest import values
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json


def new_id() -> str:
    return f"operation-{uuid.uuid4()}"


class Operations:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def keep(self, api: str, operation: Json) -> Json:
        return self._resources.put(f"operations/{api}/{values.last(operation['name'])}", operation)

    def done(self, call: Call, response: Json, parent: str = "") -> Json:
        name = f"{parent}/operations/{new_id()}".lstrip("/")
        return self.keep(call.api, {"name": name, "done": True, "response": response})

    @serves("*.operations.get", "compute.*Operations.get", "compute.*Operations.wait")
    def get(self, call: Call) -> Json:
        return self._resources.get(f"operations/{call.api}/{values.last(call.path.removesuffix('/wait'))}")

    @serves("compute.zoneOperations.list", "compute.regionOperations.list", "compute.globalOperations.list")
    def list_compute(self, call: Call) -> Json:
        return call.page("items", self._resources.under("operations/compute/", f"/{call.path}/").values())

    @serves("compute.globalOperations.aggregatedList")
    def list_all_compute(self, call: Call) -> Json:
        found = self._resources.under("operations/compute/", f"/projects/{call.project}/")
        return call.page_by_scope("operations", found.values())

    @serves("container.projects.locations.operations.list")
    def list_container(self, call: Call) -> Json:
        return call.page("operations", self._resources.under("operations/container/", f"/{call.path}/").values())

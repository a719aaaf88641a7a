"""Filestore instances. One has an address, but serves no files."""

from clusterplane_sandbox.apis.compute import places
from clusterplane_sandbox.apis.compute.links import Links
from clusterplane_sandbox.apis.operations import Operations
from clusterplane_sandbox.rest import errors, values
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json

METHODS = "file.projects.locations.instances"
LEAST_GB = {"BASIC_SSD": 2560, "PREMIUM": 2560, "HIGH_SCALE_SSD": 10240, "REGIONAL": 100}
USUAL_LEAST_GB = 1024
REGIONAL_TIERS = ("ENTERPRISE", "REGIONAL")


class Filestore:
    def __init__(self, resources: Resources, links: Links, operations: Operations) -> None:
        self._resources = resources
        self._links = links
        self._operations = operations

    @serves(f"{METHODS}.create")
    def create(self, call: Call) -> Json:
        instance_id = values.check_name(call.parameters["instanceId"], "[a-z]([-a-z0-9]{0,61}[a-z0-9])?", "instanceId")
        name, instance = f"{call.path}/{instance_id}", call.body
        self._resources.require_absent(f"file/{name}")
        location = places.check(call.parameters["locationsId"])
        if (location in places.REGIONS) != (instance["tier"] in REGIONAL_TIERS):
            raise errors.invalid(f"Tier {instance['tier']} is not offered in location {location}.")
        _check(instance)
        attachment = instance["networks"][0]
        network = self._links.get(attachment["network"], f"projects/{call.project}/global/networks")
        peered = self._resources.under("servicenetworking/", f'/global/networks/{network["name"]}"')
        if attachment.get("connectMode") == "PRIVATE_SERVICE_ACCESS" and not peered:
            raise errors.failed_precondition(f"Network {network['name']} has no private service access connection.")
        block = f"10.191.{len(self._resources.under('file/')) % 256}"
        attachment.update(
            ipAddresses=[f"{block}.2"], reservedIpRange=attachment.get("reservedIpRange") or f"{block}.0/29"
        )
        self._links.hold(name, [network])
        instance.update(name=name, state="READY", createTime=values.now())
        return self._done(call, self._resources.put(f"file/{name}", instance))

    @serves(f"{METHODS}.get")
    def get(self, call: Call) -> Json:
        return self._resources.get(call.key)

    @serves(f"{METHODS}.list")
    def list_instances(self, call: Call) -> Json:
        prefix = call.key.replace("/locations/-/instances", "/locations")
        return call.page("instances", self._resources.under(f"{prefix}/").values())

    @serves(f"{METHODS}.patch")
    def patch(self, call: Call) -> Json:
        instance = values.masked(self.get(call), call.body, call.parameters["updateMask"])
        _check(instance)
        return self._done(call, self._resources.put(call.key, instance))

    @serves(f"{METHODS}.delete")
    def delete(self, call: Call) -> Json:
        if self.get(call).get("deletionProtectionEnabled"):
            raise errors.failed_precondition(f"Instance {call.path} is protected against deletion.")
        self._resources.delete(call.key)
        self._links.release(call.path)
        return self._done(call, {})

    def _done(self, call: Call, response: Json) -> Json:
        return self._operations.done(call, response, parent=call.path.partition("/instances")[0])


def _check(instance: Json) -> None:
    values.check_labels(instance.get("labels", {}))
    least = LEAST_GB.get(instance["tier"], USUAL_LEAST_GB)
    for share in instance["fileShares"]:
        if int(share["capacityGb"]) < least:
            raise errors.invalid(f"A share of tier {instance['tier']} holds at least {least} GB.")

"""Anywhere Caches of a bucket. They cache nothing, and one that is disabled is gone at once."""

from clusterplane_sandbox.apis.compute import places
from clusterplane_sandbox.apis.operations import Operations
from clusterplane_sandbox.apis.storage import buckets
from clusterplane_sandbox.rest import values
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json


class Caches:
    def __init__(self, resources: Resources, operations: Operations) -> None:
        self._resources = resources
        self._operations = operations

    @serves("storage.anywhereCaches.insert")
    def insert(self, call: Call) -> Json:
        bucket = buckets.require(self._resources, call.parameters["bucket"])["name"]
        zone = places.check(call.body["zone"])
        identity = {"anywhereCacheId": zone, "bucket": bucket, "state": "running", "createTime": values.now()}
        return self._done(call, self._resources.create(f"{call.key}/{zone}", call.body | identity))

    @serves("storage.anywhereCaches.get")
    def get(self, call: Call) -> Json:
        return self._resources.get(call.key)

    @serves("storage.anywhereCaches.list")
    def list_caches(self, call: Call) -> Json:
        return call.page("items", self._resources.children(call.key))

    @serves("storage.anywhereCaches.update")
    def update(self, call: Call) -> Json:
        return self._done(call, self._resources.put(call.key, self.get(call) | call.body))

    @serves("storage.anywhereCaches.disable")
    def disable(self, call: Call) -> Json:
        return self._resources.delete(call.key.removesuffix("/disable")) | {"state": "disabled"}

    def _done(self, call: Call, cache: Json) -> Json:
        name = f"projects/_/buckets/{cache['bucket']}/anywhereCaches/{cache['anywhereCacheId']}"
        operation = self._operations.done(call, cache | {"name": name})
        return operation | {
            "selfLink": f"https://www.googleapis.com/storage/v1/b/{cache['bucket']}/{operation['name']}"
        }

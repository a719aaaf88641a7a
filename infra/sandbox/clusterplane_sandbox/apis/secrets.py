"""Secret Manager. Payloads are kept unencrypted in the sandbox's folder."""

import base64

import google_crc32c

from clusterplane_sandbox.apis.projects import Projects
from clusterplane_sandbox.rest import errors, values
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json

METHODS = "secretmanager.projects.secrets"
STATES = {"enable": "ENABLED", "disable": "DISABLED", "destroy": "DESTROYED"}


class Secrets:
    def __init__(self, resources: Resources, projects: Projects) -> None:
        self._resources = resources
        self._projects = projects

    @serves(f"{METHODS}.create")
    def create(self, call: Call) -> Json:
        secret_id = values.check_name(call.parameters["secretId"], r"[\w-]{1,255}", "secretId")
        values.check_labels(call.body.get("labels", {}))
        if "replication" not in call.body:
            raise errors.invalid("Secret.replication must be specified.")
        name = f"projects/{self._projects.number(call.project)}/secrets/{secret_id}"
        return self._resources.create(f"{call.key}/{secret_id}", call.body | {"name": name, "createTime": values.now()})

    @serves(f"{METHODS}.get")
    def get(self, call: Call) -> Json:
        return self._resources.get(call.key)

    @serves(f"{METHODS}.list", f"{METHODS}.versions.list")
    def list_children(self, call: Call) -> Json:
        return call.page(values.last(call.path), map(_without_payload, self._resources.children(call.key)))

    @serves(f"{METHODS}.patch")
    def patch(self, call: Call) -> Json:
        return self._resources.put(call.key, values.masked(self.get(call), call.body, call.parameters["updateMask"]))

    @serves(f"{METHODS}.delete")
    def delete(self, call: Call) -> Json:
        self._resources.delete(call.key)
        return {}

    @serves(f"{METHODS}.addVersion")
    def add_version(self, call: Call) -> Json:
        number = len(self._resources.children(f"{call.key}/versions")) + 1
        data = base64.urlsafe_b64decode(call.body["payload"]["data"] + "==")
        version = {
            "name": f"{self.get(call)['name']}/versions/{number}",
            "state": "ENABLED",
            "createTime": values.now(),
            "clientSpecifiedPayloadChecksum": "dataCrc32c" in call.body["payload"],
            "payload": {"data": values.encode(data), "dataCrc32c": str(google_crc32c.value(data))},
        }
        return _without_payload(self._resources.put(f"{call.key}/versions/{number}", version))

    @serves(f"{METHODS}.versions.get")
    def get_version(self, call: Call) -> Json:
        return _without_payload(self._resources.get(self._version_key(call)))

    @serves(f"{METHODS}.versions.access")
    def access(self, call: Call) -> Json:
        version = self._resources.get(self._version_key(call))
        if version["state"] != "ENABLED":
            raise errors.failed_precondition(f"Secret Version [{version['name']}] is in {version['state']} state.")
        return {"name": version["name"], "payload": version["payload"]}

    @serves(*(f"{METHODS}.versions.{action}" for action in STATES))
    def set_state(self, call: Call) -> Json:
        key = self._version_key(call)
        version = self._resources.get(key)
        if version["state"] == "DESTROYED":
            raise errors.failed_precondition(f"Secret Version [{version['name']}] is in DESTROYED state.")
        return _without_payload(self._resources.put(key, version | {"state": STATES[call.action]}))

    def _version_key(self, call: Call) -> str:
        versions, _, number = call.key.rpartition("/")
        return f"{versions}/{len(self._resources.children(versions))}" if number == "latest" else call.key


def _without_payload(resource: Json) -> Json:
    return {field: value for field, value in resource.items() if field != "payload"}

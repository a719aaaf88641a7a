"""Builds and their status events."""

import asyncio
import json
import uuid

from clusterplane_sandbox.apis.builds import requests
from clusterplane_sandbox.apis.operations import Operations, new_id
from clusterplane_sandbox.apis.projects import Projects
from clusterplane_sandbox.apis.pubsub import PubSub
from clusterplane_sandbox.faults import Faults
from clusterplane_sandbox.rest import errors, values
from clusterplane_sandbox.rest.calls import Call, serves
from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json
from clusterplane_sandbox.runtime.workers import Workers

LIVE = ("QUEUED", "WORKING")
CONCURRENT_BUILDS = 10


class Builds:
    def __init__(
        self,
        resources: Resources,
        projects: Projects,
        operations: Operations,
        pubsub: PubSub,
        workers: Workers,
        faults: Faults,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._resources = resources
        self._projects = projects
        self._operations = operations
        self._pubsub = pubsub
        self._workers = workers
        self._faults = faults
        self._tasks = tasks
        self._slots = asyncio.Semaphore(CONCURRENT_BUILDS)

    def resume(self) -> None:
        """A build that was working when the sandbox stopped has lost its worker."""
        for build in self._resources.under("builds/").values():
            if build["status"] == "WORKING":
                self._move(build["id"], "INTERNAL_ERROR", "The sandbox stopped while the build ran.")
            elif build["status"] == "QUEUED":
                self._tasks.create_task(self._run(build))

    def is_live(self, build_id: str) -> bool:
        return self._resources.get(f"builds/{build_id}")["status"] in LIVE

    def kill(self, build_id: str, status: str, detail: str) -> None:
        """Ends the build's processes without warning, and only then reports its status."""
        self._workers.kill(build_id)
        self._move(build_id, status, detail)

    @serves("cloudbuild.projects.builds.create", "cloudbuild.projects.locations.builds.create")
    def create(self, call: Call) -> Json:
        build_id, parent = str(uuid.uuid4()), _parent(call)
        built_in = {"PROJECT_ID": call.project, "PROJECT_NUMBER": self._projects.number(call.project)}
        build = requests.accepted(call.body, built_in | {"BUILD_ID": build_id, "LOCATION": values.last(parent)})
        build.update(id=build_id, name=f"{parent}/builds/{build_id}", projectId=call.project, status="QUEUED")
        build.update(createTime=values.now(), logUrl=self._workers.log(build_id).as_uri())
        self._announce(self._resources.put(f"builds/{build_id}", build))
        self._tasks.create_task(self._run(build))
        metadata = {"@type": "type.googleapis.com/google.devtools.cloudbuild.v1.BuildOperationMetadata", "build": build}
        return self._operations.keep("cloudbuild", {"name": f"{parent}/operations/{new_id()}", "metadata": metadata})

    @serves("cloudbuild.projects.builds.get", "cloudbuild.projects.locations.builds.get")
    def get(self, call: Call) -> Json:
        build = self._resources.get(f"builds/{values.last(call.path)}")
        if not build["name"].startswith(f"{_parent(call)}/"):
            raise errors.not_found(call.path)
        return build

    @serves("cloudbuild.projects.builds.list", "cloudbuild.projects.locations.builds.list")
    def list_builds(self, call: Call) -> Json:
        call.parameters["filter"] = call.parameters.get("filter", "").replace("build_id", "id")
        builds = self._resources.under("builds/", f'"{_parent(call)}/builds/').values()
        return call.page("builds", sorted(builds, key=lambda build: build["createTime"], reverse=True))

    @serves("cloudbuild.projects.builds.cancel", "cloudbuild.projects.locations.builds.cancel")
    def cancel(self, call: Call) -> Json:
        build = self.get(call)
        if build["status"] not in LIVE:
            raise errors.failed_precondition(f"Build {build['id']} has already finished.")
        self.kill(build["id"], "CANCELLED", "")
        return self.get(call)

    async def _run(self, build: Json) -> None:
        status_on_timeout = "EXPIRED"
        try:
            async with asyncio.timeout(requests.seconds(build["queueTtl"])) as limit, self._slots:
                if not self.is_live(build["id"]):
                    return
                status_on_timeout = "TIMEOUT"
                limit.reschedule(asyncio.get_running_loop().time() + requests.seconds(build["timeout"]))
                self._move(build["id"], "WORKING")
                failure = await self._workers.run(build)
            self.kill(build["id"], "FAILURE" if failure else "SUCCESS", failure)
        except TimeoutError:
            self.kill(build["id"], status_on_timeout, "")

    def _move(self, build_id: str, status: str, detail: str = "") -> None:
        """A final status is never left."""
        if self.is_live(build_id):
            moment = {"startTime" if status == "WORKING" else "finishTime": values.now()}
            build = self._resources.get(f"builds/{build_id}") | moment | {"status": status, "statusDetail": detail}
            self._announce(self._resources.put(f"builds/{build_id}", build))

    def _announce(self, build: Json) -> None:
        topic = build["options"].get("pubsubTopic") or f"projects/{build['projectId']}/topics/cloud-builds"
        lost = build["status"] not in LIVE and self._faults.strike("lost-build-event")
        if self._pubsub.has_topic(topic) and not lost:
            attributes = {"buildId": build["id"], "status": build["status"]}
            self._pubsub.publish(topic, {"data": values.encode(json.dumps(build).encode()), "attributes": attributes})


def _parent(call: Call) -> str:
    return f"projects/{call.project}/locations/{call.parameters.get('locationsId', 'global')}"

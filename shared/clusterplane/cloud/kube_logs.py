"""A job's output: from its pods while they exist, and from Cloud Logging after that."""

import json
import queue
import threading
import time
from collections.abc import Container, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from clusterplane.cloud import rest
from clusterplane.cloud.gke import ClusterRef
from clusterplane.cloud.kube import ignoring
from clusterplane.cloud.kube_jobs import ClusterJobs
from clusterplane.findings import Unavailable
from clusterplane.workloads.shape import Manifest
from clusterplane.workloads.status import containers_of, has_lost_pods, is_finished

_RETENTION = timedelta(days=30)
_POLL_SECONDS = 1.0
_MAIN_PODS = ("main-job-0-0-", "pathways-head-0-0-")

# Each stream that has been read -> the time of its last line.
Cursor = Mapping[str, str]


class Wanted(NamedTuple):
    job: str
    namespace: str | None = None
    main_only: bool = False
    since: str = ""  # keeps out earlier jobs of the same name

    def includes(self, pod: str) -> bool:
        return not self.main_only or pod.removeprefix(f"{self.job}-").startswith(_MAIN_PODS)


class Line(NamedTuple):
    time: str  # with nine decimals, so that times compare as text
    pod: str
    container: str
    text: str

    @property
    def stream(self) -> str:
        return f"{self.pod}/{self.container}"


def lines(jobs: ClusterJobs, wanted: Wanted, cursor: Cursor) -> Iterator[Line]:
    """What has been written so far, after the cursor."""
    jobset = jobs.find(wanted.job, wanted.namespace)
    if jobset is None:
        yield from from_logging(jobs.ref, wanted, cursor)
        return
    containers = _containers(jobs, jobset, wanted)
    if not containers or (has_lost_pods(jobset) and (is_finished(jobset) or not cursor)):
        metadata, present = jobset["metadata"], {pod["metadata"]["name"] for pod, _ in containers}
        this_job = wanted._replace(namespace=metadata["namespace"], since=metadata["creationTimestamp"])
        with ignoring("permission_denied"):
            yield from from_logging(jobs.ref, this_job, cursor, without=present)
    for pod, container in containers:
        yield from _read(jobs, pod, container, cursor, follow=False)


def follow(jobs: ClusterJobs, wanted: Wanted) -> Iterator[Line]:
    """Every container's lines as they come, those of later pods too, until the job ends."""
    arrivals: queue.SimpleQueue[Line | Exception] = queue.SimpleQueue()
    readers: dict[tuple[str, str], threading.Thread] = {}
    shown: dict[str, str] = {}
    queued: dict[str, str] = {}

    def pump(pod: Manifest, container: Manifest) -> None:
        try:
            for line in _read(jobs, pod, container, queued, follow=True):
                queued[line.stream] = line.time
                arrivals.put(line)
        except Unavailable:
            pass  # A stream that breaks is opened again, where it stopped.
        except Exception as error:
            arrivals.put(error)

    while (jobset := jobs.find(wanted.job, wanted.namespace)) and not is_finished(jobset):
        for pod, container in _containers(jobs, jobset, wanted):
            reader = readers.get(key := (pod["metadata"]["name"], container["name"]))
            if reader is None or (not reader.is_alive() and "running" in container["state"]):
                readers[key] = threading.Thread(target=pump, args=(pod, container), daemon=True)
                readers[key].start()
        for line in _arriving(arrivals):
            shown[line.stream] = line.time
            yield line
    yield from lines(jobs, wanted, shown)


def from_logging(ref: ClusterRef, wanted: Wanted, cursor: Cursor, without: Container[str] = ()) -> Iterator[Line]:
    since = wanted.since or f"{datetime.now(UTC) - _RETENTION:%Y-%m-%dT%H:%M:%SZ}"
    equal = {
        "resource.type": "k8s_container",
        "resource.labels.cluster_name": ref.name,
        "resource.labels.location": ref.location,
        "resource.labels.namespace_name": wanted.namespace,
        'labels."k8s-pod/jobset_sigs_k8s_io/jobset-name"': wanted.job,
    }
    terms = [f"{field}={json.dumps(value)}" for field, value in equal.items() if value]
    query = {
        "resourceNames": [f"projects/{ref.project}"],
        "filter": " AND ".join([*terms, f"timestamp>={json.dumps(min(cursor.values(), default=since))}"]),
        "orderBy": "timestamp asc",
        "pageSize": 1000,
    }
    for entry in rest.pages("logging", "v2/entries:list", "entries", body=query):
        source = entry["resource"]["labels"]
        text = entry["textPayload"] if "textPayload" in entry else json.dumps(entry.get("jsonPayload", {}))
        line = Line(_precise(entry["timestamp"]), source["pod_name"], source["container_name"], text.rstrip("\n"))
        if line.time > cursor.get(line.stream, "") and wanted.includes(line.pod) and line.pod not in without:
            yield line


def _arriving(arrivals: queue.SimpleQueue[Line | Exception]) -> Iterator[Line]:
    """The lines that come before it is time to look for new pods."""
    deadline = time.monotonic() + _POLL_SECONDS
    while (remaining := deadline - time.monotonic()) > 0:
        try:
            line = arrivals.get(timeout=remaining)
        except queue.Empty:
            return
        if isinstance(line, Exception):
            raise line
        yield line


def _containers(jobs: ClusterJobs, jobset: Manifest, wanted: Wanted) -> list[tuple[Manifest, Manifest]]:
    """Those that have started, with their pods."""
    return [
        (pod, container)
        for pod in jobs.pods(jobset)
        for container in containers_of(pod)
        if wanted.includes(pod["metadata"]["name"])
        and (container.get("state", {}).keys() & {"running", "terminated"} or container.get("restartCount"))
    ]


def _read(jobs: ClusterJobs, pod: Manifest, container: Manifest, cursor: Cursor, *, follow: bool) -> Iterator[Line]:
    pod_name, name = pod["metadata"]["name"], container["name"]
    after = cursor.get(f"{pod_name}/{name}", "")
    # The pod may have gone, or the container may be between two starts.
    with ignoring("not_found", "invalid"):
        for stamped in jobs.kube.log(pod, name, since=after and after[:19] + "Z", follow=follow):
            stamp, _, text = stamped.partition(" ")
            # A kubelet that has lost the log says so in its place, without a time.
            if stamp.endswith("Z") and (precise := _precise(stamp)) > after:
                yield Line(precise, pod_name, name, text)


def _precise(stamp: str) -> str:
    whole, _, fraction = stamp.removesuffix("Z").partition(".")
    return f"{whole}.{fraction:0<9}Z"

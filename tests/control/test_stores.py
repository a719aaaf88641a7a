"""One contract, kept by Firestore, by SQLite and by the simulation's store."""

import shutil
import socket
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import tenacity

from clusterplane.cloud.sqlite import SqliteStore
from clusterplane.cloud.store import ABSENT, ANY, Conflict, Query, Write
from clusterplane.control.stored import until_stored
from clusterplane.findings import Unavailable
from support.simulation.fakes import MemoryStore
from support.simulation.world import World

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
REAL_STORES = ["sqlite", pytest.param("firestore", marks=pytest.mark.slow)]
EMULATOR = "platform/cloud-firestore-emulator/cloud-firestore-emulator.jar"


@pytest.fixture(scope="module")
def emulator(tmp_path_factory):
    gcloud = shutil.which("gcloud")
    jar = gcloud and Path(gcloud).resolve().parents[1] / EMULATOR
    if not (jar and jar.exists() and shutil.which("java")):
        pytest.skip("FIRESTORE IS NOT TESTED: install Java and `gcloud components install cloud-firestore-emulator`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    main = "com.google.cloud.datastore.emulator.firestore.CloudFirestore"
    command = ["java", "-cp", jar, main, "start", "--host=127.0.0.1", f"--port={port}"]
    home = tmp_path_factory.mktemp("firestore")
    with (home / "log").open("w") as log, subprocess.Popen(command, cwd=home, stdout=log, stderr=log) as process:
        try:
            patiently = tenacity.Retrying(stop=tenacity.stop_after_delay(120), wait=tenacity.wait_fixed(0.2))
            patiently(socket.create_connection, ("127.0.0.1", port)).close()
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(params=["memory", *REAL_STORES])
def store(request, tmp_path, monkeypatch):
    if request.param == "firestore":
        from clusterplane.cloud.firestore import FirestoreStore

        monkeypatch.setenv("FIRESTORE_EMULATOR_HOST", request.getfixturevalue("emulator"))
        return FirestoreStore(f"test-{uuid.uuid4().hex[:8]}", "clusterplane")
    return SqliteStore(str(tmp_path / "records.sqlite")) if request.param == "sqlite" else MemoryStore()


def put(id, body="text", version=ABSENT, **fields):
    return Write("things", id, body, fields, version)


def ids(documents):
    return [document.id for document in documents]


def test_a_document_reads_back_with_the_version_that_its_commit_returned(store):
    version = store.commit([put("a", '{"é": [[1]]}')])
    assert store.get("things", "a") == ("a", '{"é": [[1]]}', version)
    assert store.get("things", "b") is None
    assert store.get("others", "a") is None


def test_a_document_is_created_only_once(store):
    store.commit([put("a", "first")])
    with pytest.raises(Conflict):
        store.commit([put("a", "second")])
    assert store.get("things", "a").body == "first"


def test_a_stale_version_can_neither_write_nor_delete(store):
    stale = store.commit([put("a", "first")])
    store.commit([put("a", "second", stale)])
    for body in ("third", None):
        with pytest.raises(Conflict):
            store.commit([put("a", body, stale)])
    assert store.get("things", "a").body == "second"


def test_a_deleted_document_is_not_brought_back_by_an_old_reader(store):
    version = store.commit([put("a")])
    store.commit([put("a", None, ANY)])
    with pytest.raises(Conflict):
        store.commit([put("a", "again", version)])
    assert store.get("things", "a") is None


def test_a_commit_happens_whole_or_not_at_all(store):
    store.commit([put("taken"), put("old")])
    with pytest.raises(Conflict):
        store.commit([put("new"), put("old", None, ANY), put("taken")])
    assert store.get("things", "new") is None
    assert store.get("things", "old")


def test_only_documents_that_are_due_are_found_oldest_first(store):
    times = {"later": NOON + timedelta(microseconds=1), "now": NOON, "never": None, "past": NOON - timedelta(days=1)}
    store.commit([put(id, due_at=time) for id, time in times.items()])
    due = Query("things", [], "due_at", descending=False)
    assert ids(store.find(due, until=NOON, limit=10)) == ["past", "now"]
    store.commit([put("past", "done", store.get("things", "past").version, due_at=None)])
    assert ids(store.find(due, until=NOON, limit=10)) == ["now"]


@pytest.mark.parametrize("descending", [False, True])
def test_pages_cover_every_match_once_despite_ties(store, descending):
    store.commit([put(f"t{n}", at=NOON + timedelta(seconds=n // 3), open=n != 4, owner="ana") for n in range(8)])
    query = Query("things", ["owner", "open"], "at", descending)
    seen = []
    while page := store.find(query, "ana", True, limit=2, after=seen[-1] if seen else None):
        seen += ids(page)
    assert seen == sorted((f"t{n}" for n in range(8) if n != 4), reverse=descending)
    assert store.find(query, "ana", True, limit=2, after="gone") == []


@pytest.mark.parametrize("store", REAL_STORES, indirect=True)
def test_twenty_writers_at_once_lose_no_update(store):
    store.commit([put("count", "0")])

    def increment():
        current = store.get("things", "count")
        store.commit([put("count", str(int(current.body) + 1), current.version)])

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(until_stored, [increment] * 20))
    assert store.get("things", "count").body == "20"


def test_the_service_runs_a_deployment_from_upload_to_destroy(store):
    world = World(store)
    world.deploy("large")
    world.settle()
    world.call("rollback", deployment="web", revision=1)
    world.finish_builds()
    world.pending.clear()
    world.wait(minutes=1)
    assert [(each["state"], each["revision"]) for each in world.call("list")["deployments"]] == [("ready", 2)]
    world.call("destroy", deployment="web")
    world.settle()
    assert [each["state"] for each in world.history(deployment="web")] == ["succeeded"] * 3
    assert world.wait(days=1) == 0


@pytest.mark.slow
def test_a_firestore_query_that_breaks_off_can_be_tried_again(monkeypatch):
    import grpc
    from google.cloud.firestore_v1.types import RunQueryResponse

    from clusterplane.cloud.firestore import FirestoreStore

    def run_query(_request, context):
        yield RunQueryResponse.serialize(RunQueryResponse())
        context.abort(grpc.StatusCode.UNAVAILABLE, "The stream broke.")

    methods = {"RunQuery": grpc.unary_stream_rpc_method_handler(run_query)}
    service = grpc.method_handlers_generic_handler("google.firestore.v1.Firestore", methods)
    with ThreadPoolExecutor(1) as pool:
        server = grpc.server(pool, [service])
        monkeypatch.setenv("FIRESTORE_EMULATOR_HOST", f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
        server.start()
        try:
            with pytest.raises(Unavailable, match="The stream broke"):
                FirestoreStore("test", "clusterplane").find(Query("things", [], "at", descending=False), limit=1)
        finally:
            server.stop(None).wait()

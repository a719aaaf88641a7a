"""Simulated Cloud Storage, through Google's Python client and gcloud."""

import random

import pytest
from google.api_core import exceptions
from google.cloud import storage

from clusterplane.cloud import clients

pytestmark = pytest.mark.slow


@pytest.fixture
def bucket(in_sandbox, name):
    return storage.Client("demo-project", clients.credentials()).create_bucket(name)


def test_writes_and_deletes_honour_generation_preconditions(bucket):
    lock = bucket.blob("state/default.tflock")
    lock.upload_from_string("first", if_generation_match=0)
    with pytest.raises(exceptions.PreconditionFailed):
        bucket.blob(lock.name).upload_from_string("second", if_generation_match=0)
    with pytest.raises(exceptions.PreconditionFailed):
        bucket.blob(lock.name).delete(if_generation_match=lock.generation + 1)
    assert bucket.blob(lock.name).download_as_text() == "first"
    bucket.blob(lock.name).delete(if_generation_match=lock.generation)
    assert not bucket.blob(lock.name).exists()


def test_only_a_versioned_bucket_keeps_what_is_overwritten(bucket):
    def overwritten(name):
        old = bucket.blob(name)
        old.upload_from_string("old")
        bucket.blob(name).upload_from_string("new")
        return bucket.blob(name, generation=old.generation)

    assert not overwritten("lost").exists()
    bucket.versioning_enabled = True
    bucket.patch()
    assert overwritten("kept").download_as_text() == "old"
    assert [blob.name for blob in bucket.list_blobs(versions=True)] == ["kept", "kept", "lost"]


@pytest.mark.parametrize("data", [b"", b"\r\n\r\nline\r\n", b"\n--\n\n\r", bytes(range(256))])
def test_any_name_and_content_come_back_unchanged(bucket, data):
    name = "a b/ü#1?%2F+:go"
    bucket.blob(name).upload_from_string(data)
    assert [(blob.name, blob.download_as_bytes()) for blob in bucket.list_blobs()] == [(name, data)]


def test_a_large_object_goes_up_in_chunks_and_comes_down_in_ranges(bucket):
    data = random.Random(1).randbytes(9_000_000)
    bucket.blob("large", chunk_size=4 * 1024 * 1024).upload_from_string(data)
    assert bucket.blob("large").download_as_bytes() == data
    assert bucket.blob("large").download_as_bytes(start=10, end=19) == data[10:20]


def test_listing_is_paged_and_folds_folders(bucket):
    for name in ("a/1", "a/2", "a/b/3", "c"):
        bucket.blob(name).upload_from_string("x")
    listing = bucket.list_blobs(prefix="a/", delimiter="/", page_size=1)
    assert ([blob.name for blob in listing], listing.prefixes) == (["a/1", "a/2"], {"a/b/"})


def test_a_bucket_is_created_once_and_deleted_only_when_empty(bucket):
    with pytest.raises(exceptions.Conflict):
        bucket.client.create_bucket(bucket.name)
    with pytest.raises(exceptions.BadRequest):
        bucket.client.create_bucket("Upper-case")
    bucket.blob("data").upload_from_string("x")
    with pytest.raises(exceptions.Conflict, match="not empty"):
        bucket.delete()
    bucket.delete(force=True)
    assert not bucket.exists()


def test_gcloud_copies_reads_and_removes_a_folder(gcloud, bucket, tmp_path):
    files = {"crlf.yaml": b"a: 1\r\n\r", "empty": b"", "large": random.Random(2).randbytes(12_000_000)}
    (tmp_path / "up").mkdir()
    (tmp_path / "down").mkdir()
    for name, data in files.items():
        (tmp_path / "up" / name).write_bytes(data)
    gcloud("storage", "cp", "-r", tmp_path / "up", f"gs://{bucket.name}/")
    gcloud("storage", "cp", f"gs://{bucket.name}/up/*", tmp_path / "down")
    assert {file.name: file.read_bytes() for file in (tmp_path / "down").iterdir()} == files
    gcloud("storage", "rm", "-r", f"gs://{bucket.name}")
    assert not bucket.exists()

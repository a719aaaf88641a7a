"""Build contexts, and the images made from them."""

import io
import json
import os
import subprocess
import tarfile

import pytest

from clusterplane.cloud import registry as images
from clusterplane.findings import Refusal
from clusterplane.workloads.context import write_layer
from support.jobs import REF, files_in_image, write_files

FILES = ["main.py", "notes.md", "docs/a.md", "docs/keep/b.md", "src/main.py", "src/notes.md"]


def layer(folder):
    write_layer(folder, out := io.BytesIO())
    return out.getvalue()


def files_in(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return {each.name.removeprefix("job/") for each in archive if not each.isdir()} - {".dockerignore"}


@pytest.mark.parametrize(
    ("rules", "left_out"),
    [
        ("*.md", {"notes.md"}),
        ("**/*.md\n!src/notes.md", {"notes.md", "docs/a.md", "docs/keep/b.md"}),
        ("# all of it\n./docs/", {"docs/a.md", "docs/keep/b.md"}),
        ("docs\n!docs/keep", {"docs/a.md"}),
        ("!docs/keep\ndocs", {"docs/a.md", "docs/keep/b.md"}),
        ("*\n!src/main.py", set(FILES) - {"src/main.py"}),
        ("*/ma?n.[op]y", {"src/main.py"}),
        ("\ufeffmain.py\r\n  /notes.md  \r\n", {"main.py", "notes.md"}),
        (".\n!", set()),
    ],
)
def test_dockerignore_is_read_as_docker_reads_it(tmp_path, rules, left_out):
    write_files(tmp_path, dict.fromkeys(FILES, "") | {".dockerignore": rules})

    assert files_in(layer(tmp_path)) == set(FILES) - left_out


def test_secrets_and_caches_stay_behind_and_source_folders_do_not(tmp_path):
    kept = {"bin/run", "pkg/a.py", "vendor/b.go", ".env.wanted"}
    dropped = {".env", "app/.env", ".env.local", ".git/config", "app/__pycache__/a.pyc", "run.log"}
    write_files(tmp_path, dict.fromkeys(kept | dropped, "") | {".dockerignore": "!.env.wanted"})

    assert files_in(layer(tmp_path)) == kept


def test_the_layer_depends_on_contents_and_execute_bits_only(tmp_path):
    one = write_files(tmp_path / "one", {"a": "1", "b/c": "2"})
    two = write_files(tmp_path / "two", {"b/c": "2", "a": "1"})
    os.utime(two / "a", (5, 5))
    (two / "a").chmod(0o600)
    assert layer(one) == layer(two)

    (two / "a").chmod(0o700)
    assert layer(one) != layer(two)


def test_a_link_is_kept_and_not_followed(tmp_path):
    context = write_files(tmp_path, {"outside/secret": "", "context/a": ""}) / "context"
    (context / "link").symlink_to("../outside")

    assert files_in(layer(context)) == {"a", "link"}


def test_a_bare_repository_is_in_the_clusters_region():
    name = images.image_name("jobs", REF._replace(location="us-east5-b"), "Ana.B@example.com")

    assert name == "us-east5-docker.pkg.dev/jobs-project/jobs/ana-b-runner"
    with pytest.raises(Refusal, match="Set GCLUSTER_IMAGE_REPO"):
        images.image_name(None, REF, "ana")


@pytest.mark.slow
def test_the_image_pulled_back_holds_the_files_and_starts_among_them(registry, tmp_path):
    write_files(tmp_path, {"train.py": "print(1)", ".env": "KEY=1"})

    image = images.build(tmp_path, f"{registry}/base", "linux/amd64", f"{registry}/jobs/ana-runner")

    assert files_in_image(image) == {"bin/bash": "", "job/train.py": "print(1)"}
    config = json.loads(subprocess.run(["crane", "config", image], capture_output=True, check=True).stdout)
    assert (config["config"]["WorkingDir"], len(config["rootfs"]["diff_ids"])) == ("/job", 2)
    with pytest.raises(Refusal, match="could not be built"):
        images.build(tmp_path, f"{registry}/lost", "linux/amd64", f"{registry}/jobs/ana-runner")

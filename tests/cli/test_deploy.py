import hashlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import zipfile

import pytest

from clusterplane.cli import dependencies
from clusterplane.deployment.state import State
from clusterplane.findings import Refusal
from support.deployments import clusterplane, image, thing, values_in, wait_until, write_blueprint, write_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("tools")]

CHAIN = {"first": [thing("a", value="one")], "second": [thing("b", ["result"], value="from $(a.result)")]}


def deployed(folder):
    states = [State(file.read_text()) for file in folder.glob("demo/*/terraform.tfstate")]
    return {module: value for state in states for module, value in values_in(state).items()}


def test_deploy_runs_terraform_and_packer_groups_in_order_and_destroy_undoes_it(tmp_path):
    baked = image("baked", text="$(b.result)", target=str(tmp_path / "image.txt"))
    write_blueprint(tmp_path, CHAIN | {"image": [baked]})
    printed = clusterplane(tmp_path, "deploy", "--auto-approve", "blueprint.yaml", "--json-output").stdout
    assert deployed(tmp_path) == {"a": "one", "b": "from one"}
    assert (tmp_path / "image.txt").read_text() == "from one"
    assert re.search(r"^\d{4}-\d\d-\d\dT[\d:]{8}Z: \[1/1\] module.a.terraform_data.it: created", printed, re.M)
    assert "result_b = from one" in printed
    stream = (tmp_path / "gcluster_output-demo.first.json").read_text().splitlines()
    assert "apply_complete" in [json.loads(line)["type"] for line in stream]
    assert not list(tmp_path.rglob("*.tfplan"))

    clusterplane(tmp_path, "create", "blueprint.yaml", "-w")
    assert "packer-manifest.json" in clusterplane(tmp_path, "destroy", "demo", "--auto-approve").stdout
    assert deployed(tmp_path) == {}


def test_the_prompt_displays_applies_stops_and_continues(tmp_path):
    write_blueprint(tmp_path, {"first": [thing("a")], "second": [thing("b")]})
    ended = clusterplane(tmp_path, "deploy", "blueprint.yaml", "--auto-approve=false", status=1)
    assert "--auto-approve" in ended.stderr
    assert "will be created" in clusterplane(tmp_path, "deploy", "demo", answers="what\nD\ns\na\n").stdout
    assert deployed(tmp_path) == {}
    clusterplane(tmp_path, "deploy", "demo", answers="c\nA\n")
    assert set(deployed(tmp_path)) == {"b"}


def test_groups_can_be_deployed_one_by_one_with_artifacts_elsewhere(tmp_path):
    write_blueprint(tmp_path, CHAIN)
    clusterplane(tmp_path, "deploy", "blueprint.yaml", "--skip", "second", "--auto-approve")
    assert deployed(tmp_path) == {"a": "one"}

    missing = clusterplane(tmp_path, "import-inputs", "demo/second", "-a", "elsewhere", status=1)
    assert "export-outputs demo/first" in missing.stderr
    clusterplane(tmp_path / "demo/first", "export-outputs", ".", "--artifacts=../../elsewhere")
    clusterplane(tmp_path, "import-inputs", "demo/second/", "-a", "elsewhere")
    assert (tmp_path / "demo/second/second_inputs.auto.tfvars").read_text() == 'result_a = "one"\n'


def test_a_null_output_reaches_the_next_group(tmp_path):
    write_blueprint(tmp_path, {"first": [thing("a", value=None)], "second": [thing("b", value="$(a.result)")]})
    clusterplane(tmp_path, "deploy", "blueprint.yaml", "--auto-approve")
    assert deployed(tmp_path) == {"a": None, "b": None}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("deploy demo --vars a=1", "--vars applies to a blueprint"),
        ("deploy demo --only first --skip image", "cannot be used together"),
        ("destroy demo --only frist", 'Did you mean "first"?'),
        ("destroy thing", "not a deployment folder"),
        ("export-outputs demo/image", "Packer group"),
    ],
)
def test_a_mistaken_command_says_what_is_wrong(tmp_path, arguments, words):
    write_blueprint(tmp_path, {"first": [thing("a")], "image": [image("baked", text="", target="t")]})
    clusterplane(tmp_path, "create", "blueprint.yaml")
    assert words in clusterplane(tmp_path, *arguments.split(), status=1).stderr


def test_a_failure_names_its_module_and_line_and_stops_the_run(tmp_path):
    path = write_blueprint(tmp_path, {"first": [thing("bad", on_create="exit 3")], "second": [thing("b")]})
    line = path.read_text().splitlines().index("  - id: bad") + 1
    failed = clusterplane(tmp_path, "deploy", "blueprint.yaml", "--auto-approve", status=1)
    assert f'blueprint.yaml:{line}: module "bad"' in failed.stderr
    assert "b" not in deployed(tmp_path)


def test_after_a_failed_group_destroy_asks_whether_to_go_on_and_fails_either_way(tmp_path):
    write_blueprint(tmp_path, {"first": [thing("a")], "second": [thing("stuck", on_destroy="exit 1")]})
    clusterplane(tmp_path, "deploy", "blueprint.yaml", "--auto-approve")
    clusterplane(tmp_path, "destroy", "demo", answers="a\nn\n", status=1)
    assert set(deployed(tmp_path)) == {"a", "stuck"}
    clusterplane(tmp_path, "destroy", "demo", answers="a\ny\na\n", status=1)
    assert set(deployed(tmp_path)) == {"stuck"}


def test_ctrl_c_lets_terraform_save_its_state(tmp_path):
    slow = thing("slow", value="$(a.result)", on_create=f"touch {tmp_path}/begun; exec sleep 600")
    write_blueprint(tmp_path, {"only": [thing("a", value="one"), slow]})
    command = [sys.executable, "-m", "clusterplane", "deploy", "blueprint.yaml", "--auto-approve"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        wait_until((tmp_path / "begun").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert "Interrupted" in process.communicate()[1]
    assert (process.returncode, deployed(tmp_path)["a"]) == (1, "one")


def test_a_module_from_git_is_fetched_by_terraform(tmp_path):
    write_blueprint(tmp_path, {"only": [thing("a", value="one") | {"source": f"git::file://{tmp_path}//thing?ref=v1"}]})
    git = "git init -q && git add thing && git -c user.name=t -c user.email=t@example.com commit -qm t && git tag v1"
    subprocess.run(git, shell=True, cwd=tmp_path, check=True)
    clusterplane(tmp_path, "deploy", "blueprint.yaml", "--auto-approve")
    assert deployed(tmp_path) == {"a": "one"}


def test_robust_destroy_deletes_foreign_firewall_rules_on_its_own_networks_only(sandbox, tmp_path):
    module = 'resource "google_compute_network" "it" {\n name = "robust"\n auto_create_subnetworks = false\n}'
    write_files(tmp_path, {"net/main.tf": module})
    write_blueprint(tmp_path, {"only": [{"id": "net", "source": "./net"}]}, {"project_id": "robust-project"})
    clusterplane(tmp_path, "deploy", "blueprint.yaml", "--auto-approve", env=sandbox.env)
    api = "compute/compute/v1/projects/robust-project/global"
    sandbox.ok("POST", f"{api}/networks", json={"name": "robust2", "autoCreateSubnetworks": False})
    for network in ("robust", "robust2"):
        rule = {"name": f"{network}-rule", "network": f"projects/robust-project/global/networks/{network}"}
        sandbox.ok("POST", f"{api}/firewalls", json=rule | {"allowed": [{"IPProtocol": "icmp"}]})

    clusterplane(tmp_path, "destroy", "demo", "--robust", answers="y\na\n", env=sandbox.env)
    left = [name.rpartition("/")[2] for name in sandbox.resources("/robust-project/global/")]
    assert sorted(left) == ["robust2", "robust2-rule"]


def test_a_missing_program_is_downloaded_only_with_consent_and_a_matching_checksum(tmp_path, monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as contents:
        contents.writestr("packer", "#!/bin/sh\necho Packer v1.15.1\n")
    served = {"sum": "0" * 64}

    def fetch(url):
        if url.endswith(".zip"):
            served["name"] = url.rpartition("/")[2]
            return archive.getvalue()
        return f"{served['sum']}  {served['name']}\n".encode()

    monkeypatch.setattr(dependencies, "_fetch", fetch)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(Refusal, match="packer is not on PATH"):
        dependencies.require("packer", download=False)
    with pytest.raises(Refusal, match="checksum"):
        dependencies.require("packer", download=True)
    served["sum"] = hashlib.sha256(archive.getvalue()).hexdigest()
    dependencies.require("packer", download=True)
    assert subprocess.check_output(["packer", "version"], text=True) == "Packer v1.15.1\n"

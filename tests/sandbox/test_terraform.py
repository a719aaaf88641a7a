"""The real google provider against the simulated APIs."""

import json
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CLUSTER = "container/projects/terraform-trial/locations/us-east5/clusters/trial"


def test_infrastructure_is_created_changed_in_place_and_destroyed_without_drift(sandbox, tmp_path):
    shutil.copy(Path(__file__).with_name("infrastructure") / "main.tf", tmp_path)
    sandbox.create_bucket("terraform-trial-state")

    def terraform(*arguments):
        return sandbox.run("terraform", *arguments, "-no-color", cwd=tmp_path).stdout

    terraform("init")
    terraform("apply", "-auto-approve")
    terraform("plan", "-detailed-exitcode")

    assert "0 added, 15 changed, 0 destroyed" in terraform("apply", "-auto-approve", "-var=grown=true")
    terraform("plan", "-detailed-exitcode", "-var=grown=true")
    assert sandbox.resources()[CLUSTER]["resourceLabels"]["size"] == "large"

    own_kubeconfig = {"KUBECONFIG": str(tmp_path / "kubeconfig")}
    if shutil.which("gcloud"):
        place = ("--project=terraform-trial", "--location=us-east5")
        sandbox.run("gcloud", "container", "clusters", "get-credentials", "trial", *place, env=own_kubeconfig)
    else:
        shutil.copy(sandbox.env["KUBECONFIG"], own_kubeconfig["KUBECONFIG"])
    list_nodes = ("kubectl", "get", "nodes", "-o", "json")
    sandbox.wait_for(lambda: len(json.loads(sandbox.run(*list_nodes, env=own_kubeconfig).stdout)["items"]) == 3)

    terraform("destroy", "-auto-approve", "-var=grown=true")
    assert list(sandbox.resources("terraform-trial")) == ["storage/b/terraform-trial-state"]

import json

import pytest

from clusterplane.deployment import takeover
from clusterplane.deployment.state import State
from clusterplane.findings import Refusal
from support.deployments import compiled, write_blueprint


def state_of(module, provider):
    resource = {"module": f"module.{module}", "mode": "managed", "type": "google_compute_network", "name": "it"}
    resource |= {"provider": f'provider["registry.terraform.io/hashicorp/{provider}"]', "instances": [{}]}
    return State(json.dumps({"resources": [resource]}))


def test_our_module_is_refused_on_state_that_cluster_toolkits_module_wrote(tmp_path):
    modules = [{"id": "dash", "source": "modules/monitoring/dashboard"}]
    [group] = compiled(write_blueprint(tmp_path, {"only": modules}, {"project_id": "p"})).groups
    with pytest.raises(Refusal, match="--module-path"):
        takeover.check(group, state_of("dash", "google-beta"), "")

    takeover.check(group, state_of("dash", "google-beta"), 'source = "hashicorp/google-beta"')
    takeover.check(group, state_of("dash", "google"), "")
    takeover.check(group, state_of("removed", "google-beta"), "")

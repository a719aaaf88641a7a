"""Drives one deployment through a sandbox's control plane, with the smallest blueprints that show a point."""

import uuid

BUCKET = "demo-project-clusterplane-blueprints"
RESTING = ("awaiting_approval", "succeeded", "failed", "rejected", "cancelled", "superseded")

NETWORK = """\
blueprint_name: small
vars:
  project_id: demo-project
  deployment_name: NAME
  region: us-central1
  zone: us-central1-a
deployment_groups:
- group: primary
  modules:
  - id: network
    source: modules/network/vpc
    outputs: [network_name, {name: network_self_link, sensitive: true}]
    settings:
      enable_cloud_nat: false
      enable_cloud_router: false
      subnetwork_name: $(vars.deployment_name)-subnet
      secondary_ranges_list:
      - subnetwork_name: $(vars.deployment_name)-subnet
        ranges: [{range_name: pods, ip_cidr_range: 10.4.0.0/14}, {range_name: services, ip_cidr_range: 10.8.0.0/20}]
  - {id: rules, source: modules/network/firewall-rules, use: [network]}
"""
DATA = """\
  - id: data
    source: modules/file-system/cloud-storage-bucket
    settings: {name_prefix: data, force_destroy: true}
"""
MACHINE = """\
  - id: machine
    source: modules/compute/vm-instance
    use: [network]
    settings: {machine_type: n2-standard-2}
"""
CLUSTER = """\
  - id: cluster
    source: modules/scheduler/gke-cluster
    use: [network]
  - id: pool
    source: modules/compute/gke-node-pool
    use: [cluster]
    settings:
      machine_type: n2-standard-4
      zones: [us-central1-b]
      autoscaling_min_node_count: 0
      autoscaling_max_node_count: 4
"""


class Remote:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.name = f"t{uuid.uuid4().hex[:7]}"

    def call(self, action, **fields):
        return self.sandbox.call("clusterplane-deployments", action=action, deployment=self.name, **fields)

    def upload(self, blueprint, folder=""):
        path = f"{folder}{self.name}.yaml"
        self.sandbox.upload(BUCKET, path, blueprint.replace("NAME", self.name).encode())
        return f"gs://{BUCKET}/{path}"

    def ask(self, action, blueprint=None, **fields):
        """Returns the request's id at once."""
        reply = self.call(action, **fields, **({"source": self.upload(blueprint, "_drafts/")} if blueprint else {}))
        assert reply["ok"], reply
        return reply["request"]["id"]

    def outcome(self, request=None, expected=None):
        """The status once the request, by default the latest, has ended or waits for approval."""

        def at_rest():
            status = self.call("status", request=request)
            return status.get("request", {}).get("state") in RESTING and status

        status = self.sandbox.wait_for(at_rest, timeout=600)
        assert expected in (None, status["request"]["state"]), f"{status['request']}\n{self.call('logs').get('log')}"
        return status

    def do(self, action, blueprint=None, expected="succeeded", **fields):
        return self.outcome(self.ask(action, blueprint, **fields), expected)

    def expire(self):
        self.do("extend", expires_in="2s")
        self.sandbox.wait_for(lambda: self.call("status")["request"]["action"] == "destroy")
        return self.outcome(expected="succeeded")

    def resources(self):
        return self.sandbox.resources(self.name)

    def has(self, kind):
        return [name for name in self.resources() if kind in name]

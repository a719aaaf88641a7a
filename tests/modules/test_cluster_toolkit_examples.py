"""Cluster Toolkit's own GKE blueprints, unchanged, on our modules."""

import re

import pytest

from clusterplane.blueprint.compile import compile_blueprint
from clusterplane.blueprint.options import Options
from clusterplane.checks.run import check

FLEX = "gke-consumption-options--dws-flex-start"
DEPLOYABLE = [
    "gke-a3-highgpu",
    f"{FLEX}--gke-tpu-v6e",
    "gke-h4d",
    "hpc-gke",
    "storage-gke",
    "gke-a4x",
    "gke-a4x-max-bm",
    "gke-a3-ultragpu",
    "community--xpk-n2-filestore",
    "gke-a3-highgpu-inference-gateway",
    f"{FLEX}--gke-tpu-7x",
    "gke-g4",
    "gke-a3-megagpu",
    "ml-gke",
]
REFUSED = {
    "gke-tpu-v6e": "enable_ml_diagnostics",
    "gke-tpu-7x": "enable_ml_diagnostics",
    f"{FLEX}-compact-placement--gke-h4d": "1.33.2-gke.4731000",
    f"{FLEX}-queued-provisioning--gke-a3-ultragpu": "spec.admissionChecks",
    f"{FLEX}-queued-provisioning--gke-tpu-v6e": "spec.admissionChecks",
    "gke-a3-highgpu-inference-gateway": "the limit is 30",
}
MENDED = {"gke-a3-highgpu-inference-gateway": {"deployment_name": "gateway"}}


@pytest.mark.parametrize(("case", "cause"), REFUSED.items())
def test_one_that_cannot_work_is_refused_offline(shared, case, cause):
    folder = shared / "compat/cases" / case
    blueprint = compile_blueprint(
        folder / "blueprint.yaml", Options(deployment_file=folder / "deployment.yaml")
    ).blueprint
    [error] = [finding for finding in check(blueprint) if finding.level == "error"]
    assert cause in error.message


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("case", DEPLOYABLE)
def test_it_deploys_unchanged_and_leaves_nothing(deployment_of, shared, case):
    deployment = deployment_of(shared / "compat/cases" / case, **MENDED.get(case, {}))
    deployment.deploy()

    deployment.assert_settled()
    deployment.assert_billable()
    deployment.assert_objects_match_their_schemas()
    # The sandbox has no DRA driver and provisions no disks, so a pod that asks for either is never bound.
    for job_file in sorted(deployment.group.glob("*.yaml")):
        if re.search("resourceClaims|volumeClaimTemplate", job_file.read_text()):
            continue
        assert "system" not in deployment.pools_of(deployment.run_job_file(job_file.name))
        deployment.kubectl("delete", "-f", job_file)

    deployment.destroy()
    assert deployment.resources() == {}

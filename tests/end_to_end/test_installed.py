"""Clusterplane as pip installs it, with only its declared dependencies and away from the checkout."""

import subprocess
import sys

import pytest

from clusterplane import assets

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.exhaustive)])
def test_an_installed_copy_runs_the_demo_once_it_has_the_sandbox_extra(source, tools, online_environment, tmp_path):
    def run(program, *arguments, status=0, env=None):
        command = [tmp_path / "venv" / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    # The pip that comes with Python 3.11 refuses a named requirement whose git URL has no host.
    url = "git+" + assets.ROOT.as_uri().replace("file://", "file://localhost", 1)
    if source == "wheel":
        run("pip", "wheel", "--no-deps", assets.ROOT, env=online_environment)
        url = next(tmp_path.glob("clusterplane-*.whl")).as_uri()

    run("pip", "install", "--no-compile", f"clusterplane @ {url}", env=online_environment)

    assert "clusterplane[sandbox]" in run("clusterplane", "sandbox", "up", status=1)
    for name in ("h4d", "slurm-a100"):
        run("clusterplane", "init", name)
        run("clusterplane", "validate", f"{name}/blueprint.yaml", "-d", f"{name}/deployment.yaml")

    run("pip", "install", "--no-compile", f"clusterplane[sandbox] @ {url}", env=online_environment)

    story = run("python", "-m", "clusterplane_sandbox.demo")
    assert story.count("kube-scheduler bound train-") == 4
    assert "job train: Cancelled" in story
    assert "history: destroy succeeded" in story

import pytest

from clusterplane.builder import reporter
from clusterplane.cloud import applying
from support.deployments import Deployment


@pytest.fixture
def deployment(in_sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(applying, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(reporter, "BEAT_SECONDS", 0.2)
    yield Deployment(in_sandbox, tmp_path)
    in_sandbox.clear_faults()

import shutil
import uuid

import pytest


@pytest.fixture
def name():
    """A project or bucket name that no other test uses."""
    return f"t-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def gcloud(sandbox):
    if not shutil.which("gcloud"):
        pytest.skip("gcloud is not installed")
    return lambda *arguments: sandbox.run("gcloud", *arguments).stdout


@pytest.fixture
def fault(sandbox):
    """Arms faults in the shared sandbox, and clears them afterwards."""
    yield sandbox.fault
    sandbox.clear_faults()

import pytest

from support.blueprints import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)

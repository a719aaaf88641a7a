import pytest

from support.remote import Remote
from support.simulation.world import World


@pytest.fixture
def world():
    return World()


@pytest.fixture
def deployed(world):
    """A world in which `web` is ready, with a network and a pool."""
    world.deploy("large")
    world.settle()
    assert world.status()["deployment"]["state"] == "ready"
    return world


@pytest.fixture
def remote(sandbox):
    yield Remote(sandbox)
    sandbox.clear_faults()

"""Seeded schedules of faults. `make simulate` runs 10,000 of them."""

from collections import Counter

import pytest

from clusterplane.cloud.store import ANY
from support.simulation.schedule import run_seed

pytestmark = pytest.mark.slow

PATHS = {
    *(f"deploy {state}" for state in ("succeeded", "failed", "rejected", "cancelled", "superseded")),
    *(f"{action} succeeded" for action in ("plan", "approve", "reject", "cancel", "destroy", "extend", "drift")),
    *("rollback succeeded", "expiry succeeded", "schedule succeeded", "fell back"),
    *("apply lost", "apply needs_approval", "apply quota", "apply cancelled", "destroy lost"),
}


def test_every_guarantee_holds_in_hundreds_of_schedules_that_reach_every_path():
    seen = sum(map(run_seed, range(200)), Counter())
    assert not PATHS - seen.keys()


def without_the_claim(world):
    create = world.storage.create
    world.storage.create = lambda bucket, name, content: create(bucket, name, content) or name.endswith("claim.json")


def without_compare_and_set(world):
    commit = world.store.commit

    def unguarded(write):
        return write._replace(version=ANY) if write.collection == "deployments" else write

    world.store.commit = lambda writes: commit(list(map(unguarded, writes)))


@pytest.mark.parametrize("sabotage", [without_the_claim, without_compare_and_set])
def test_the_simulation_catches_a_removed_safeguard(sabotage):
    with pytest.raises(AssertionError, match=r"^[235]: "):
        for seed in range(100):
            run_seed(seed, sabotage)

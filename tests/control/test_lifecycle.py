"""Expiry, zone fallback, drift and rollback, on a controlled clock."""

from datetime import datetime, timedelta

import pytest

from support.simulation.world import World, blueprint

ZONES = ["us-central1-b", "us-east1-b"]


def state(world):
    world.settle()
    return world.status()["deployment"]["state"]


def time_left(world):
    left = datetime.fromisoformat(world.status()["deployment"]["expires_at"]) - world.clock.now()
    return timedelta(seconds=round(left.total_seconds()))


def expiring(duration="8h", **policy):
    world = World(**policy)
    world.deploy("large", expires_in=duration)
    world.settle()
    return world


def test_a_warning_comes_first_and_then_the_sweep_destroys():
    world = expiring(approval="destructive")
    assert world.wait(hours=6) == 0
    world.wait(hours=1)
    assert (world.announced()[-1], state(world)) == ("deployment.expiring", "ready")
    world.wait(hours=1)
    assert (state(world), world.resources()) == ("destroyed", {})
    assert world.status()["request"]["requested_by"]["via"] == "schedule"
    assert world.wait(days=9) == 0


def test_extend_counts_from_now_and_warns_again():
    world = expiring()
    world.wait(hours=7, minutes=30)
    assert world.call("extend", deployment="web", expires_in="3d")["ok"]
    assert time_left(world) == timedelta(days=3)
    world.wait(days=2, hours=23, minutes=30)
    assert (state(world), world.announced().count("deployment.expiring")) == ("ready", 2)


def test_an_extend_that_was_overtaken_does_not_cut_the_later_one_short():
    world = expiring()
    world.publish({"action": "extend", "deployment": "web", "expires_in": "1h", "request_id": "late"})
    world.wait(minutes=1)
    world.call("extend", deployment="web", expires_in="3d")
    world.settle()
    assert time_left(world) == timedelta(days=3)
    assert world.call("status", request="late")["request"]["state"] == "superseded"


def test_an_update_keeps_the_expiry_unless_it_sets_one():
    world = expiring(default_expires_in="1d")
    world.wait(hours=2)
    world.deploy("large")
    world.settle()
    assert time_left(world) == timedelta(hours=6)


@pytest.mark.parametrize("jobs_end", [True, False])
def test_running_jobs_delay_expiry_only_for_the_grace_period(jobs_end):
    world = expiring(expiry_grace="30m")
    world.probes.jobs = ["train"]
    world.wait(hours=8, minutes=1)
    assert (state(world), world.status()["deployment"]["expiry_delayed_by"]) == ("ready", ["train"])
    world.probes.jobs = [] if jobs_end else ["train"]
    world.wait(minutes=1 if jobs_end else 30)
    assert state(world) == "destroyed"


def test_a_plan_that_nobody_approves_does_not_keep_a_deployment_alive():
    world = expiring()
    asked = world.deploy("small")
    world.settle()
    world.wait(hours=8)
    assert (state(world), world.request(asked)["state"]) == ("destroyed", "superseded")


def test_a_failed_deployment_expires_too(world):
    world.builder.failing = {"us-central1-a": "quota"}
    world.deploy("large", expires_in="1h")
    assert (state(world), bool(world.resources())) == ("failed", True)
    world.wait(hours=1)
    assert state(world) == "destroyed"


def test_policy_sets_a_default_and_a_maximum():
    world = World(default_expires_in="8h", max_expires_in="3d")
    assert "at most 3d" in world.deploy(expires_in="4d")["error"]["message"]
    world.deploy()
    world.settle()
    assert time_left(world) == timedelta(hours=8)
    assert world.call("extend", deployment="web", expires_in="73h")["error"]["code"] == "policy"


@pytest.mark.parametrize("duration", ["8", 8, "0s", "-1h", "soon", "9999999d"])
def test_a_duration_needs_a_unit_and_a_sane_size(world, duration):
    assert "expires_in" in world.deploy(expires_in=duration)["error"]["message"]


def test_a_stock_out_cleans_up_and_moves_zone_and_region(world):
    world.builder.failing = {"us-central1-a": "stockout", "us-central1-b": "stockout"}
    asked = world.deploy("large", fallback_zones=ZONES)
    assert state(world) == "ready"
    assert [(each["mode"], each["zone"][3:], each["outcome"]) for each in world.request(asked)["attempts"]] == [
        *(("apply", "central1-a", "stockout"), ("destroy", "central1-a", "succeeded")),
        *(("apply", "central1-b", "stockout"), ("destroy", "central1-b", "succeeded")),
        ("apply", "east1-b", "succeeded"),
    ]
    assert world.status()["deployment"]["region"] == "us-east1"

    world.deploy("large", fallback_zones=ZONES)
    assert (state(world), world.resources()["pool"]) == ("ready", "a in us-east1-b")
    assert world.status()["request"]["state"] == "succeeded"


def test_when_every_zone_is_out_of_stock_nothing_remains_and_the_next_try_starts_afresh(world):
    world.builder.failing = dict.fromkeys(["us-central1-a", *ZONES], "stockout")
    asked = world.deploy("large", fallback_zones=ZONES)
    assert (state(world), world.resources()) == ("failed", {})
    assert world.request(asked)["reason"].startswith("Stock-out in us-central1-a, us-central1-b, us-east1-b")
    world.builder.failing = {}
    world.deploy("large", fallback_zones=ZONES)
    assert (state(world), world.resources()["pool"]) == ("ready", "a in us-central1-a")


def test_a_fallback_zone_is_held_to_policy_again():
    world = World(allowed_regions=["us-central1"])
    world.builder.failing = {"us-central1-a": "stockout"}
    asked = world.deploy("large", fallback_zones=ZONES[::-1])
    assert (state(world), world.status()["deployment"]["zone"]) == ("ready", "us-central1-b")
    assert any(entry["note"].startswith("Skipped us-east1-b") for entry in world.request(asked)["timeline"])


def test_there_is_no_fallback_from_a_quota_error(world):
    world.builder.failing = {"us-central1-a": "quota"}
    asked = world.deploy("large", fallback_zones=ZONES)
    assert (state(world), len(world.request(asked)["attempts"])) == ("failed", 1)


@pytest.mark.parametrize("taken_over", [False, True])
def test_there_is_no_fallback_for_what_has_been_ready_or_was_taken_over(world, taken_over):
    if taken_over:
        world.resources()["network"] = "a"
        world.builder.estates["web"].took_over = True
    else:
        world.deploy("small")
        world.settle()
    world.builder.failing = {"us-central1-a": "stockout"}
    asked = world.deploy("large", fallback_zones=ZONES)
    world.settle()
    assert (world.request(asked)["state"], len(world.request(asked)["attempts"])) == ("failed", 1)
    assert "network" in world.resources()


def test_there_is_no_fallback_from_a_reservation(world):
    machines = """
  - id: machines
    source: modules/compute/vm-instance
    use: [network]
    settings: {reservation_name: held}
"""
    world.builder.failing = {"us-central1-a": "stockout"}
    asked = world.call("deploy", source=world.draft(blueprint(layout="large") + machines), fallback_zones=ZONES)
    assert "fallback-zones" in [finding["rule"] for finding in asked["findings"]]
    assert (state(world), len(world.request(asked)["attempts"])) == ("failed", 1)


def test_drift_is_reported_by_module_on_a_schedule_and_mends_nothing(world):
    world.deploy("large", drift_every="6h")
    world.settle()
    del world.resources()["pool"]
    world.wait(hours=6)
    assert (state(world), "pool" in world.resources()) == ("ready", False)
    drift = world.status()["deployment"]["drift"]
    assert list(world.call("status", request=drift["request"])["drift"]["modules"]) == ["pool"]
    assert "deployment.drifted" in world.announced()
    assert world.status()["request"]["action"] == "deploy"


def test_rollback_applies_the_stored_snapshot_under_the_usual_approval(world):
    for layout in ("small", "large"):
        world.upload("web.yaml", blueprint(layout=layout))
        world.settle()
    asked = world.call("rollback", deployment="web", revision=1)
    world.settle()
    assert world.request(asked)["state"] == "awaiting_approval"
    world.call("approve", request=asked["request"]["id"])
    world.settle()
    assert (world.status()["deployment"]["revision"], list(world.resources())) == (3, ["network"])
    assert "no revision 9" in world.call("rollback", deployment="web", revision=9)["error"]["message"]


def test_an_extension_given_while_creating_outlives_a_zone_fallback(world):
    world.builder.failing = {"us-central1-a": "stockout"}
    world.deploy("large", expires_in="1h", fallback_zones=ZONES)
    world.call("extend", deployment="web", expires_in="3d")
    assert (state(world), time_left(world)) == ("ready", timedelta(days=3))

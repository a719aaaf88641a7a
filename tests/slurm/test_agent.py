"""The agent's decisions, which need neither Slurm nor a cloud."""

import pytest

from slurm_agent import backoff, conf, power, reconcile
from slurm_agent.compute import Vm
from slurm_agent.config import Config, Nodeset, Partition
from slurm_agent.slurm import Node

MACHINES = {"a2": conf.MachineType(24, 174080, 2), "h3": conf.MachineType(88, 360448, 0)}
GPU = Nodeset("c-gpu", 0, 8, {}, "t", "a2", 2, 1, None, None, "r", ["r-a"], "ANY", True, "", True, [])
CPU = GPU._replace(name="c-cpu", static=1, dynamic=0, machine_type="h3", hardware_threads=1, threads=None)


def files(nodesets=(GPU, CPU), partition_conf=None, **changes):
    partition = Partition("all", True, True, partition_conf or {}, [nodeset.name for nodeset in nodesets])
    config = Config(
        *("c", "p", "10.0.0.2", {}, "slurm-c", "key", False, True, True, None, {}, [], [], [], 0),
        partitions={"all": partition},
        nodesets={nodeset.name: nodeset for nodeset in nodesets},
    )
    return {name: text.splitlines() for name, text in conf.files(config._replace(**changes), MACHINES).items()}


def test_nodes_declare_their_cores_gpus_and_the_memory_that_the_kernel_leaves():
    found = files()
    assert found["slurm.conf"][-3:] == [
        "NodeName=c-gpu-[0-7] State=CLOUD CPUs=12 ThreadsPerCore=1 RealMemory=168580 Gres=gpu:2",
        "NodeName=c-cpu-0 State=CLOUD CPUs=88 ThreadsPerCore=1 RealMemory=349488",
        "PartitionName=all Nodes=c-gpu-[0-7],c-cpu-0 Default=YES DefMemPerCPU=3971 OverSubscribe=EXCLUSIVE",
    ]
    assert "SuspendExcNodes=c-cpu-0" in found["slurm.conf"]
    assert found["gres.conf"] == ["NodeName=c-gpu-[0-7] Name=gpu File=/dev/nvidia[0-1]"]


def test_given_keys_replace_generated_ones_whatever_their_case():
    nodes = GPU._replace(conf={"realmemory": "1200", "Reason": "two words"})
    lines = files([nodes], {"oversubscribe": "", "DefMemPerNode": "9"}, conf={"resumetimeout": "60"})["slurm.conf"]
    assert lines[-2].endswith('RealMemory=1200 Gres=gpu:2 Reason="two words"')
    assert lines[-1] == "PartitionName=all Nodes=c-gpu-[0-7] Default=YES DefMemPerNode=9"
    assert [line for line in lines if line.lower().startswith("resumetimeout")] == ["ResumeTimeout=60"]


def test_no_comma_params_keeps_only_the_lists_that_the_cluster_needs():
    dropped = set(files()["slurm.conf"]) - set(files(optional_lists=False)["slurm.conf"])
    assert {line.partition("=")[0] for line in dropped} == set(conf.OPTIONAL_LISTS)


def test_slurms_own_authentication_replaces_munge():
    assert {"AuthType=auth/slurm", "CredType=cred/slurm"} <= set(files(native_auth=True)["slurm.conf"])


def test_a_jobs_nodes_come_all_or_none_and_the_rest_as_far_as_they_can():
    nodeset = GPU._replace(static=2)
    jobs = {"1": ["c-gpu-2", "c-gpu-3", "c-other-0"], "2": ["c-gpu-4"], "3": ["c-gpu-3", "c-gpu-5"]}
    assert [batch[1:] for batch in power.batches(nodeset, nodeset.nodes[:6], jobs)] == [
        (["c-gpu-0", "c-gpu-1"], False, True),
        (["c-gpu-2", "c-gpu-3"], True, True),
        (["c-gpu-4", "c-gpu-5"], False, False),
    ]


def test_a_large_job_is_split_at_the_limit_of_a_placement_policy():
    nodeset = GPU._replace(dynamic=400)
    assert [len(batch.names) for batch in power.batches(nodeset, nodeset.nodes, {"1": nodeset.nodes})] == [
        150,
        150,
        100,
    ]


def failing(passing, times):
    record = None
    for attempt in range(1, times + 1):
        record = backoff.after_failure(record, passing, started=attempt * 10_000, now=attempt * 10_000 + 5)
    return record


def test_the_wait_after_a_stock_out_doubles_up_to_half_an_hour():
    records = [failing(True, times) for times in (1, 2, 3, 6, 50)]
    assert [record.retry_at - record.latest for record in records] == [60, 120, 240, 1800, 1800]


def test_attempts_that_fail_side_by_side_count_once():
    record = failing(False, 1)
    assert backoff.after_failure(record, False, started=record.first, now=record.latest + 1) == record


def test_after_three_quota_errors_only_freeing_an_older_vm_earns_another_try():
    record, later = failing(False, 3), 10**9
    assert not failing(False, 2).holds(later)
    assert record.holds(later)
    assert backoff.after_freeing(record, vm_created=record.first + 1, now=later).holds(later)
    assert not backoff.after_freeing(record, vm_created=record.first - 1, now=later).holds(later)


def node(flags, reason=""):
    return Node("c-gpu-0", frozenset(flags.split("+")), reason)


def vm(status="RUNNING", created=0):
    return status and Vm("c-gpu-0", "r-a", status, created)


@pytest.mark.parametrize(
    ("flags", "reason", "status", "options", "expected"),
    [
        ("ALLOCATED", "", "RUNNING", "", None),
        ("ALLOCATED", "", None, "", "down"),
        ("IDLE", "", "TERMINATED", "", "down"),
        ("ALLOCATED+POWERING_UP", "", None, "", None),
        ("DOWN+POWERING_UP", "", None, "", "power_down_force"),
        ("DOWN", "", "TERMINATED", "", "power_down_force"),
        ("DOWN+POWERED_DOWN", "", None, "", "resume"),
        ("DOWN+POWERED_DOWN", "", None, "held", None),
        ("IDLE+POWERING_DOWN", "", "STOPPING", "", None),
        ("IDLE+POWERING_DOWN", "", None, "", "resume"),
        ("IDLE+DRAIN+POWERED_DOWN", "retired: its job ended", None, "", "resume"),
        ("IDLE+DRAIN+POWERED_DOWN", "bad memory", None, "", None),
        ("IDLE+POWERED_DOWN", "", None, "", None),
        ("IDLE+POWERED_DOWN", "", None, "static", "power_up"),
        ("IDLE+POWERED_DOWN", "", None, "static held", None),
    ],
)
def test_reconcile_moves_a_node_towards_what_its_vm_shows(flags, reason, status, options, expected):
    state = reconcile.next_state(
        node(flags, reason), vm(status), static="static" in options, held_back="held" in options
    )
    assert state == expected


@pytest.mark.parametrize(
    ("known_as", "age", "stray"),
    [
        (None, 91, True),
        (node("IDLE+POWERED_DOWN"), 91, True),
        (None, 89, False),
        (node("IDLE+POWERING_UP"), 999, False),
    ],
)
def test_a_vm_that_slurm_does_not_want_is_deleted_after_a_grace_period(known_as, age, stray):
    assert reconcile.is_stray(vm(), known_as, now=age) == stray

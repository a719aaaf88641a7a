import pytest

from clusterplane.hardware import machines, tpus, versions


def test_every_listed_machine_has_every_fact_so_that_terraform_can_read_any():
    facts = set(machines.Machine._fields) - {"name"}

    assert {name for name, entry in machines.table("machines").items() if set(entry) != facts} == set()


def test_every_name_and_shorthand_is_a_known_machine():
    assert [name for name in (*machines.names(), *machines.shorthands().values()) if not machines.find(name)] == []


def test_each_machines_version_floors_rise_by_minor_version():
    for machine in machines.listed():
        minors = [versions.parse(floor)[:2] for floor in machine.gke_minimums]
        assert minors == sorted(set(minors))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("n2-highmem-8", (8, 64, "amd64")),
        ("c3-standard-22-lssd", (22, 88, "amd64")),
        ("n2d-custom-4-6144", (4, 6, "amd64")),
        ("t2a-standard-4", (4, 16, "arm64")),
        ("n2-standard-7", None),
        ("n2-standard", None),
        ("z9-standard-8", None),
    ],
)
def test_general_purpose_types_follow_from_their_family(name, expected):
    machine = machines.find(name)

    assert (machine and (machine.vcpus, machine.memory_gb, machine.architecture)) == expected


@pytest.mark.parametrize(
    ("machine_type", "topology", "nodes"),
    [
        ("ct6e-standard-1t", "1x1", 1),
        ("ct6e-standard-8t", "2x4", 1),
        ("ct6e-standard-4t", "2x4", 2),
        ("ct6e-standard-4t", "16x16", 64),
        ("ct6e-standard-4t", "4x4x4", None),
        ("ct6e-standard-4t", "1x1", None),
        ("ct4p-hightpu-4t", "16x16x16", 1024),
        ("ct4p-hightpu-4t", "16x16x20", None),
        ("tpu7x-standard-4t", "16x24x24", 2304),
        ("tpu7x-standard-4t", "4x4x6", None),
        ("n2-standard-4", "2x2", None),
    ],
)
def test_a_topology_has_as_many_nodes_as_its_chips_fill(machine_type, topology, nodes):
    assert tpus.nodes_per_slice(machines.find(machine_type), topology) == nodes


@pytest.mark.parametrize(
    ("version", "unmet"),
    [
        ("1.29.", "1.30"),
        ("1.31.", None),
        ("1.34.", None),
        ("1.34.5", None),
        ("1.34.5-gke.999999", "1.34.5-gke.1153000"),
        ("1.34.10-gke.1", None),
        ("1.35.1", "1.35.2-gke.1485000"),
    ],
)
def test_a_partial_version_stands_for_its_newest_release(version, unmet):
    assert versions.unmet_minimum(versions.parse(version), machines.find("a3-highgpu-8g").gke_minimums) == unmet

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterplane.blueprint import export, graph
from clusterplane.blueprint.compile import Options, compile_blueprint, load_expanded
from clusterplane.findings import Refusal
from support.blueprints import Workspace, blueprint_text

WIRED = blueprint_text(
    """
    - {id: end, source: modules/test/net, outputs: [{name: network, sensitive: yes}], required_apis: {a: [$(b)]}}
    - {id: vm, source: modules/test/vm, use: [end], settings: {labels: {a: b}, name: $(end.labels.a)}}
    """,
    vars="labels: {team: x}\nregion: r\na10: 1\na2: 1000000",
    top="terraform_backend_defaults: {type: gcs}\nvalidators: [{validator: v, inputs: {a: $(vars.region)}}]",
)

PIECES = st.sampled_from(
    [*"$()\\'\"\n\r\t #:-~{[&*!|>é\0\x85", "$(", "((", "))", "<<", "1e3", "0o17", "null", "no", "a"]
)
TEXT = st.lists(PIECES, max_size=6).map("".join)
NUMBERS = st.integers(-(2**63), 2**63) | st.floats(-1e15, 1e15).filter(lambda each: abs(each) > 1e-300)
VALUES = st.recursive(
    TEXT | NUMBERS | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.just("k" * 2000), inner, max_size=3),
    max_leaves=8,
)


def test_an_expanded_blueprint_expands_to_itself(workspace):
    options = {"skip_validators": ["v", "w"], "creator": "me"}
    expanded = export.dump(workspace.blueprint(WIRED, **options))
    again = workspace.compile(expanded, **options)

    assert export.dump(again.blueprint) == expanded
    assert (again.findings, again.blueprint.modules["vm"].unused) == ([], [])


@pytest.mark.slow
@settings(max_examples=150)
@given(VALUES)
def test_any_value_survives_expansion(tmp_path_factory, value):
    workspace = Workspace(tmp_path_factory.getbasetemp() / "values")
    expanded = export.dump(workspace.blueprint(blueprint_text(), values={"x": value}))
    again = workspace.blueprint(expanded)

    assert json.loads(json.dumps(again.values["x"])) == value
    assert export.dump(again) == expanded


def test_the_expanded_form_has_a_fixed_order(workspace):
    expanded = workspace.expanded(WIRED, validation_level="WARNING")
    assert " ".join(expanded) == (
        "blueprint_name ghpc_version validators validation_level vars deployment_groups terraform_backend_defaults"
    )
    assert list(expanded["vars"].items())[:2] == [("a2", 1000000), ("a10", 1)]
    assert " ".join(expanded["deployment_groups"][0]["modules"][0]) == "source kind id outputs settings required_apis"


def test_an_expanded_blueprint_is_read_back_without_its_modules(workspace):
    blueprint = workspace.blueprint(WIRED)
    path = workspace.write(export.dump(blueprint), "expanded.yaml")
    loaded = load_expanded(path)

    assert (loaded.version, loaded.values, export.dump(loaded)) == (export.VERSION, blueprint.values, path.read_text())
    with pytest.raises(Refusal, match=r"expanded\.yaml:1"):
        load_expanded(workspace.write("[]", "expanded.yaml"))


def test_the_graph_has_an_edge_for_each_pair_of_modules(workspace):
    data = graph.module_graph(workspace.blueprint(WIRED))
    assert data["edges"] == [{"from": "end", "to": "vm", "inputs": ["disks", "name", "network"]}]
    assert graph.mermaid(data).splitlines() == [
        "flowchart LR",
        '  subgraph g0["primary"]',
        '    m0["end<br/>net"]',
        '    m1["vm<br/>vm"]',
        "  end",
        '  m0 -->|"disks, name +1"| m1',
    ]


@pytest.mark.slow
def test_cluster_toolkits_blueprints_expand_as_they_do_there(shared):
    run = subprocess.run([sys.executable, shared / "compat" / "check"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.slow
def test_cluster_toolkits_own_expansions_are_left_as_they_are(shared, tmp_path):
    subprocess.run([sys.executable, shared / "compat" / "check", "--write-modules", tmp_path], check=True)
    for path in sorted((shared / "compat" / "expected").glob("*.yaml")):
        blueprint = compile_blueprint(path, Options(module_paths=[tmp_path])).blueprint
        for module in blueprint.modules.values():
            changed = [name for name, node in module.settings.items() if node != module.written.get(name)]
            assert set(changed) <= {"machine_configs"}, path

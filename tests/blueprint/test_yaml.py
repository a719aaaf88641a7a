import pytest

from clusterplane.blueprint import document, export
from support.blueprints import HEADER, blueprint_text, vm


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[(word, True) for word in ("true", "True", "TRUE")],
        *[(word, word) for word in ("yes", "off", "y", "tRue", "1.2.3", "_1", "1:30", "=", "0x", "1e", "1e999")],
        *[(word, word) for word in ("2024-01-02T03:04:05", "2024-13-45", "10.0.0.0/8", "4x4", "-inf")],
        *[("0755", 493), ("0x1F", 31), ("0X1F", 31), ("0b11", 3), ("0o17", 15), ("089", 89), ("1_000", 1000)],
        *[("1e3", 1000), ("1e-7", 1e-7), ("1.10", 1.1), (".5", 0.5), ("1.", 1), ("-0x10", -16), ("+7", 7)],
        ("1234e56", 1234 * 10**56),
        *[("'1'", "1"), ("!!str 1", "1"), ("!!int '2'", 2), ("!!binary aGk=", "hi"), ("!mine 3", "3")],
        ("[1, null, ~, 2]", [1, 2]),
        ("{a: null, 0x10: 1, true: 2, ~: 3, $(k): 4}", {"a": None, "0x10": 1, "true": 2, "$(k)": 4}),
    ],
)
def test_scalars_are_read_in_cluster_toolkits_dialect(workspace, written, value):
    found = workspace.blueprint(blueprint_text(vars=f"x: {written}")).values["x"]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize("written", ["2024-1-2", "2024-01-02T03:04:05Z", "2024-01-02 03:04:05", "-.inf", ".nan"])
def test_timestamps_and_infinities_must_be_quoted(workspace, written):
    error = workspace.error(blueprint_text(vars=f"x: {written}"))
    assert (error.rule, error.position[1:]) == ("invalid-scalar", (4, 6))


def test_own_keys_beat_merged_ones_and_the_first_merged_map_wins(workspace):
    anchors = "a: &a {k: 1, m: 1, n: 1}\nb: &b {k: 2, o: 2}\nc: {m: null, <<: [*a, *b]}\nd: &a 5\ne: *a"
    values = workspace.blueprint(blueprint_text(vars=anchors)).values
    assert (values["c"], values["e"]) == ({"k": 1, "m": None, "n": 1, "o": 2}, 5)


def test_a_module_can_be_merged_from_another(workspace):
    modules = "- &a {id: a, source: modules/test/disk, settings: {size: 3}}\n- {<<: *a, id: b}"
    assert workspace.settings(blueprint_text(modules)) == {"size": 3}


def test_text_fields_take_any_scalar_and_only_the_first_document_is_read(workspace):
    assert workspace.blueprint(HEADER.replace("demo", "010") + "---\n[unclosed").name == "010"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_editors_save_it_expands_like_a_clean_one(workspace, encoding, newline):
    def saved(text):
        return ("\ufeff" * encoding.endswith("-be") + text.replace("\n", newline)).encode(encoding)

    clean = blueprint_text(vm("name: |\n  é $(vars.x)\n  two"))
    expected = export.dump(workspace.blueprint(clean, vars=["x=ü"]))
    deployment = workspace.write(saved("vars:\n  x: ü\n"), "DEPLOYMENT.YML")

    assert export.dump(workspace.blueprint(saved(clean), deployment_file=deployment)) == expected
    assert workspace.error(saved(clean)).position[1:] == (11, 13)


def test_empty_keys_are_as_good_as_absent(workspace):
    bare = "- id: vm\n  source: modules/test/vm"
    empty = blueprint_text(f"{bare}\n  use:\n  outputs:\n  settings:\n  kind:", top="validators:\nterraform_providers:")
    assert workspace.expanded(empty) == workspace.expanded(blueprint_text(bare))


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        (HEADER + "\tzone: a\n", "tab-indentation", 4),
        ("vars:\n\tzone: a\n", "tab-indentation", 2),
        (HEADER + "  1: a\n  '1': b\n", "duplicate-key", 5),
        (HEADER + "  a: &a {}\n  b: {<<: *a, <<: *a}\n", "duplicate-key", 5),
        (HEADER + "  a: &a [*a]\n", "unknown-anchor", 4),
        (HEADER + "  a: {<<: 1}\n", "invalid-merge", 4),
        (HEADER + "  a: {{b}}\n", "invalid-key", 4),
        (HEADER + "  a: $(true ? 1 : 2)\n", "invalid-yaml", 4),
        (HEADER + "  a: 'open\n\n  b: 1\n", "invalid-yaml", 4),
        ("  blueprint_name: a\nvars: {}\n", "invalid-yaml", 2),
        (HEADER.encode() + "  a: é\n".encode("latin-1"), "invalid-encoding", 4),
        ("blueprint_name:\xa0a\n\nvars: {}\n", "invalid-yaml", 1),
        ("# nothing\n", "not-a-blueprint", 1),
        ("- a\n", "not-a-blueprint", 1),
    ],
)
def test_a_fault_in_the_yaml_is_named(workspace, text, rule, line):
    error = workspace.compile(text).findings[0]
    assert (error.rule, error.position.line) == (rule, line)


def test_other_files_are_read_without_expressions():
    nodes, findings = document.read_all("a: $(b)\n---\nwhen: 2024-01-02\n", "x.yaml")
    assert [(node.plain(), node.position.line) for node in nodes] == [({"a": "$(b)"}, 1), ({"when": "2024-01-02"}, 3)]
    assert findings == []

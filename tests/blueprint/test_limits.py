import pytest

from clusterplane.blueprint import export
from support.blueprints import HEADER, blueprint_text, vm


def doubling(first, step, count):
    return blueprint_text(
        vars="\n".join([f"v0: {first}", *(f"v{n + 1}: {step.format(n, n + 1)}" for n in range(count))])
    )


def expression(text):
    return blueprint_text(vars=f"x: '$({text})'")


TOO_MUCH = {
    "bytes": (lambda: HEADER + "#" * 5_000_000, "4 MiB"),
    "modules": (lambda: blueprint_text("- &m {id: a}\n" + "- *m\n" * 5000), "5,000 modules"),
    "brackets": (lambda: "[" * 1_000_000, "limit of 100"),
    "block nesting": (lambda: "- " * 1_000_000, "limit of 100"),
    "nesting by aliases": (lambda: doubling("&a0 []", "&a{1} [*a{0}]", 120), "limit of 100"),
    "nesting by vars": (lambda: doubling("1", "[$(vars.v{0})]", 120), "limit of 100"),
    "aliases": (lambda: doubling("&a0 [x]", "&a{1} [*a{0}, *a{0}]", 40), "1,000,000 nodes"),
    "aliased text": (lambda: doubling(f"&a0 {'x' * 100_000}", "&a{1} [*a{0}, *a{0}]", 15), "64 MiB"),
    "doubling text": (lambda: doubling("x", "$(vars.v{0})$(vars.v{0})", 60), "1,000,000 nodes"),
    "doubling lists": (lambda: doubling("[1]", "[$(vars.v{0}), $(vars.v{0})]", 60), "1,000,000 nodes"),
    "loops": (lambda: expression("[for a in [1,2,3,4] : " * 30 + "1" + "]" * 30), "1,000,000 nodes"),
    "parentheses": (lambda: expression("(" * 1_000_000), "limit of 100"),
    "negations": (lambda: expression("!" * 1_000_000), "limit of 100"),
    "templates": (lambda: expression('"${' * 100_000), "limit of 100"),
    "directives": (lambda: expression('"' + "%{if true}" * 1000), "limit of 100"),
    "conditionals": (lambda: expression("true ? 1 : " * 1000), "limit of 100"),
    "splats": (lambda: expression("vars.a" + "[*]" * 1000), "limit of 100"),
    "one string": (lambda: blueprint_text(vars="x: " + "$(1)" * 500_000), "10,000 expressions"),
    "a sum without end": (lambda: expression("(1) + " * 500_000), "50,000 tokens"),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", TOO_MUCH)
def test_past_a_limit_the_refusal_names_it(workspace, case):
    text, limit = TOO_MUCH[case]
    error = workspace.error(text())
    assert error.rule == "limit-exceeded"
    assert limit in error.message


def test_just_inside_the_limits_a_blueprint_compiles(workspace):
    deepest = "[" * 97 + f"'$({'(' * 100}1{')' * 100})'" + "]" * 97
    blueprint = workspace.blueprint(blueprint_text(vars=f"x: [{deepest}]\ny: $({' + '.join('1' * 5000)})"))
    assert blueprint.values["y"] == 5000
    assert export.dump(workspace.blueprint(export.dump(blueprint))) == export.dump(blueprint)


def test_a_list_fed_by_very_many_modules_can_be_read_back(workspace):
    disks = "".join(f"- {{id: d{n}, source: modules/test/disk}}\n" for n in range(120))
    user = f"- {{id: vm, source: modules/test/vm, use: [{', '.join(f'd{n}' for n in range(120))}]}}"
    expanded = export.dump(workspace.blueprint(blueprint_text(disks + user)))
    assert workspace.settings(expanded)["disks"].startswith("((flatten([module.d119.disks, module.d118.disks, ")


@pytest.mark.slow
def test_a_setting_too_costly_to_evaluate_is_left_to_terraform(workspace):
    assert workspace.blueprint(blueprint_text(vm(f"disks: '$({'[for a in range(999) : ' * 3}1]]])'")))


def test_checking_stops_after_much_faulty_text(workspace):
    text = blueprint_text(vars="\n".join(f"x{n}: $(date) {'.' * 200_000}" for n in range(10)))
    rules = [each.rule for each in workspace.compile(text).findings]
    assert sorted(rules) == ["invalid-reference"] * 3 + ["too-many-errors"]


def test_findings_are_bounded_in_number_and_length(workspace):
    long = "x" * 100_000
    findings = workspace.compile(
        blueprint_text(vars=f"a: $({long}\nb: $(vars.{long})\nc: [{'.inf, ' * 2000}]")
    ).findings
    assert (len(findings), findings[-1].rule) == (1001, "too-many-errors")
    assert max(len(each.message + each.hint) for each in findings) < 400

import pytest

from clusterplane.builder.run import run
from support.deployments import STATES, image, thing, write_files

pytestmark = pytest.mark.slow


def actions(result):
    return {change.module: change.action for change in result.plan.changes}


def chain(value="one", identity=""):
    """Two groups, of which the second is replaced whenever the first one's value changes."""
    return {
        "first": [thing("a", value=value, identity=identity)],
        "second": [thing("b", ["result"], value="from $(a.result)", identity="$(a.result)")],
    }


def test_outputs_pass_between_groups_and_a_destroy_needs_no_source(deployment):
    result = deployment.run("apply", deployment.source(chain()))
    assert (result.outputs, result.sensitive_outputs, result.changed) == ({"result_b": "from one"}, ("result_a",), True)
    assert "module.b.terraform_data.it: created" in deployment.log()
    assert deployment.progress().phase == "finished"

    deployment.run("destroy")
    assert deployment.values("first", "second") == {}
    assert not deployment.run("destroy").changed


def test_a_preview_changes_nothing_and_says_which_group_must_wait(deployment):
    result = deployment.run("plan", deployment.source(chain()))
    assert [(group.group, group.waits_for) for group in result.plan.groups] == [("first", ()), ("second", ("first",))]
    assert actions(result) == {"a": "create"}
    assert deployment.values("first") == {}


def test_a_second_build_of_a_run_does_nothing(deployment):
    deployment.run("apply", deployment.source({"only": [thing("a", value="one")]}))
    log = deployment.log()
    assert run(deployment.artifacts, deployment.last) is None
    assert deployment.log() == log


def test_nothing_is_applied_until_every_group_may_be_and_then_only_as_approved(deployment):
    def source(value, identity):
        return deployment.source({"first": [thing("a", value=value)], "second": [thing("b", identity=identity)]})

    deployment.run("apply", source("one", "x"))
    pending = deployment.run("apply", source("two", "y"), expect="needs_approval")
    assert (actions(pending), pending.changed) == ({"a": "update", "b": "replace"}, False)
    assert pending.plan.by_module()["b"][0].attributes == ("triggers_replace",)

    approved = pending.plan.digests
    deployment.run("apply", source("three", "y"), approved=approved, expect="needs_approval")
    assert deployment.values("first")["a"] == "one"
    deployment.run("apply", source("two", "y"), approved=approved)
    assert deployment.values("first")["a"] == "two"


def test_a_group_that_could_not_be_planned_earlier_still_waits_for_approval(deployment):
    deployment.run("apply", deployment.source(chain("one")))
    update = deployment.source(chain("two"))
    pending = deployment.run("apply", update, expect="needs_approval")
    assert (actions(pending), pending.changed) == ({"b": "replace"}, True)
    assert deployment.values("first", "second") == {"a": "two", "b": "from one"}

    deployment.run("apply", update, approved=pending.plan.digests)
    assert deployment.values("second") == {"b": "from two"}


def test_policy_can_ask_for_approval_always_or_never(deployment):
    first = deployment.source({"only": [thing("a")]})
    pending = deployment.run("apply", first, approval="always", expect="needs_approval")
    deployment.run("apply", first, approval="always", approved=pending.plan.digests)
    replacing = deployment.source({"only": [thing("a", identity="new")]})
    assert actions(deployment.run("apply", replacing, approval="never")) == {"a": "replace"}


def test_a_dropped_group_is_destroyed_after_approval_and_after_its_readers_let_go(deployment, tmp_path):
    order = tmp_path / "order"
    first = [thing("a", value="one", on_destroy=f"echo dropped >> {order}")]
    deployment.run("apply", deployment.source({"first": first, "second": [thing("b", value="$(a.result)")]}))

    without = deployment.source({"second": [thing("b", identity="new", on_create=f"echo updated >> {order}")]})
    pending = deployment.run("apply", without, expect="needs_approval")
    assert [(group.group, group.dropped) for group in pending.plan.groups] == [("second", False), ("first", True)]
    deployment.run("apply", without, approved=pending.plan.digests)
    assert order.read_text().split() == ["updated", "dropped"]
    assert deployment.values("first") == {}


def test_a_destroy_after_a_half_done_update_removes_both_revisions(deployment):
    deployment.run("apply", deployment.source(chain()))
    broken = {"first": [thing("other"), thing("bad", on_create="exit 1")], "second": [thing("b")]}
    failed = deployment.run("apply", deployment.source(broken), approval="never", expect="failed")
    assert set(failed.remaining) == {"other", "bad", "b"}

    deployment.run("destroy")
    assert deployment.values("first", "second") == {}


def test_state_that_another_tool_made_is_taken_over_and_known_as_such(deployment):
    source = deployment.source({"only": [thing("a")]})
    assert not deployment.run("apply", source).took_over
    assert not deployment.run("apply", source).took_over
    deployment.artifacts.storage.delete(deployment.artifacts.name, f"deployments/{deployment.name}/ledger.json")
    result = deployment.run("apply", source)
    assert (result.took_over, result.changed) == (True, False)


def test_state_cannot_move_or_live_on_the_build_machine(deployment):
    groups = {"only": [thing("a")]}
    deployment.run("apply", deployment.source(groups))
    for backend, words in [
        ({"type": "gcs", "configuration": {"bucket": STATES, "prefix": "elsewhere"}}, "cannot move"),
        ({"type": "local"}, "nothing there outlives a build"),
    ]:
        result = deployment.run("apply", deployment.source(groups, terraform_backend_defaults=backend), expect="failed")
        assert words in result.failures[0].message


def test_an_image_is_built_again_only_when_what_goes_into_it_changes(deployment, tmp_path):
    target = tmp_path / "image.txt"
    baked = image("baked", text="$(a.result)", target=str(target), script='$(ghpc_stage("script.sh"))')
    groups = {"first": [thing("a", value="one")], "image": [baked]}
    write_files(deployment.folder, {"script.sh": "old"})
    deployment.run("apply", deployment.source(groups))
    assert target.read_text() == "one old"

    assert not deployment.run("apply", deployment.source(groups)).changed
    write_files(deployment.folder, {"script.sh": "new"})
    deployment.run("apply", deployment.source(groups))
    assert target.read_text() == "one new"


def test_nothing_that_a_build_reports_holds_a_secret(deployment):
    secret = thing("a", [{"name": "result", "sensitive": True}], value='$(format("%s-%s", "hunter2", "hunter2"))')
    groups = {"first": [secret], "second": [thing("echo", ["result"], value="$(a.result)")]}
    result = deployment.run("apply", deployment.source(groups))
    assert (result.outputs, result.sensitive_outputs) == ({}, ("result_a", "result_echo"))

    groups["second"].append(thing("leak", on_create="echo $(a.result) ya29.a0Token $GOOGLE_OAUTH_ACCESS_TOKEN; exit 1"))
    result = deployment.run("apply", deployment.source(groups), expect="failed")
    assert "Output: (sensitive) (sensitive) (sensitive)" in result.failures[0].message
    written = [*deployment.artifacts.storage.list(deployment.artifacts.name, f"runs/{deployment.name}", 100)]
    assert not [each.name for each in written if b"hunter2-hunter2" in deployment.artifacts.read(each.name)]


def test_generated_files_are_uploaded(deployment):
    module = 'output "generated_files" { value = { "job.yaml" = "kind: Job", "../escape" = "", "main.tf" = "" } }'
    write_files(deployment.folder, {"writer/main.tf": module})
    result = deployment.run("apply", deployment.source({"only": [{"id": "writer", "source": "./writer"}]}))
    assert {name: deployment.artifacts.read(place) for name, place in result.files.items()} == {
        "job.yaml": b"kind: Job"
    }
    assert (result.outputs, result.sensitive_outputs) == ({}, ())

"""Routing, request checks and filters, with no server."""

import pytest

from clusterplane_sandbox.apis.builds import requests
from clusterplane_sandbox.rest import discovery, filters
from clusterplane_sandbox.rest.errors import ApiError


def conform(body):
    return discovery.document("container", "v1").conform(body, {"$ref": "NodePool"}, "pool")


@pytest.mark.parametrize(
    ("verb", "path", "method"),
    [
        ("GET", "v1/projects/p/locations/l/clusters/c", "get"),
        ("GET", "v1/projects/p/locations/l/clusters/c:checkAutopilotCompatibility", "checkAutopilotCompatibility"),
        ("POST", "v1/projects/p/locations/l/clusters/c/nodePools/n:setSize", "nodePools.setSize"),
    ],
)
def test_a_request_is_routed_to_the_most_specific_method(verb, path, method):
    found, parameters = discovery.document("container", "v1").route(verb, path)
    assert (found.id, parameters["clustersId"]) == (f"container.projects.locations.clusters.{method}", "c")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"config": {"flexStrat": True}}, "Unknown name \"flexStrat\" at 'pool.config'"),
        ({"config": {"taints": [{"effect": "NoSchedule"}]}}, "pool.config.taints[0].effect"),
        ({"config": {"spot": "yes"}}, "pool.config.spot"),
        ({"locations": "us-east5-b"}, "pool.locations"),
        ({"initialNodeCount": "many"}, "pool.initialNodeCount"),
    ],
)
def test_a_body_that_the_api_would_refuse_is_refused_with_the_field(body, message):
    with pytest.raises(ApiError) as refusal:
        conform(body)
    assert refusal.value.code == 400
    assert message in refusal.value.message


def test_a_body_is_stored_in_the_spelling_that_the_api_answers_in():
    sent = {"initial_node_count": "2", "maxPodsConstraint": {"maxPodsPerNode": 32}}
    assert conform(sent) == {"initialNodeCount": 2, "maxPodsConstraint": {"maxPodsPerNode": "32"}}


ENTRY = {
    "name": "gpu-node-1",
    "tags": ["a", "b"],
    "severity": "WARNING",
    "createTime": "2026-03-01T10:00:00.5Z",
    "labels": {"k8s-pod/job.name": "train", "role": "compute"},
}


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("", True),
        ('tags="b"', True),
        ('tags="c"', False),
        ('labels."k8s-pod/job.name"="train" AND labels.role = compute', True),
        ('(name = "gpu-node-1") (labels.role = "login")', False),
        ('tags="c" AND tags="a" OR tags="b"', False),
        ('NOT tags="c" -labels.absent:*', True),
        ("name eq gpu-.*", True),
        ("name != gpu-node-1", False),
        ("severity>=ERROR", False),
        ('create_time>="2026-03-01T10:00:00Z"', True),
    ],
)
def test_filters(text, matches):
    assert filters.parse(text)(ENTRY) is matches


@pytest.mark.parametrize("text", ["(a=b", "a=b)", "a=b AND", "word"])
def test_a_malformed_filter_is_refused(text):
    with pytest.raises(ApiError, match="Invalid filter"):
        filters.parse(text)


def accepted(step, **build):
    return requests.accepted({"steps": [{"name": "image", **step}], **build}, {"BUILD_ID": "17"})


def test_substitutions_reach_arguments_but_not_scripts():
    build = accepted({"args": ["$BUILD_ID", "${_A}x", "$$HOME", "$$$$"]}, substitutions={"_A": "$BUILD_ID"})
    assert build["steps"][0]["args"] == ["17", "$BUILD_IDx", "$HOME", "$$"]
    assert accepted({"script": "echo $HOME"})["steps"][0]["script"] == "echo $HOME"


def test_loose_substitutions_may_be_unused_or_undefined():
    build = accepted({"args": ["[$_B]"]}, substitutions={"_A": "a"}, options={"substitutionOption": 1})
    assert build["steps"][0]["args"] == ["[]"]


@pytest.mark.parametrize(
    ("step", "build", "message"),
    [
        ({"args": ["$HOME"]}, {}, '"HOME" is not a valid built-in'),
        ({"args": ["$_B"]}, {}, '"_B"'),
        ({}, {"substitutions": {"_A": "a"}}, "not matched in the template"),
        ({}, {"tags": ["run:1"]}, "tags"),
        ({}, {"timeout": "90000s"}, "24 hours"),
        ({}, {"serviceAccount": "projects/p/serviceAccounts/a"}, "where its logs go"),
        ({"script": "true", "args": ["a"]}, {}, "script"),
    ],
)
def test_a_build_that_cloud_build_would_refuse_is_refused(step, build, message):
    with pytest.raises(ApiError, match=message):
        accepted(step, **build)

"""The JSON Schema of commands and events. `python -m clusterplane.control.schema > docs/schema.json` rewrites it."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from clusterplane.control import commands
from clusterplane.control.jobs import commands as job_commands
from clusterplane.control.policy import Policy
from clusterplane.control.records import Notice


def schema() -> dict[str, Any]:
    shared: dict[str, Any] = {}
    topics = {
        "clusterplane-deployments": _commands(commands.ACTIONS, shared),
        "clusterplane-jobs": _commands(job_commands.ACTIONS, shared),
    }
    documents = {
        "clusterplane-events": _of(Notice, shared),
        "clusterplane.yaml": _of(commands.DeployOptions, shared),
        "policy": _of(Policy, shared),
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Clusterplane's commands",
        "anyOf": [{"$ref": f"#/$defs/{topic}"} for topic in topics],
        "$defs": topics | documents | shared,
    }


def _commands(actions: Mapping[str, type[BaseModel]], definitions: dict[str, Any]) -> dict[str, Any]:
    choices = []
    for action, model in actions.items():
        choice = _of(model, definitions)
        choice["properties"]["action"] = {"const": action}
        choice["required"] = sorted({"action", *choice.get("required", ())})
        choices.append(choice)
    return {"oneOf": choices}


def _of(model: type[BaseModel], definitions: dict[str, Any]) -> dict[str, Any]:
    found = model.model_json_schema()
    definitions.update(found.pop("$defs", {}))
    for field in found["properties"].values():
        field.pop("title", None)
    return found


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))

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
    topics = {"clusterplane-deployments": commands.ACTIONS, "clusterplane-jobs": job_commands.ACTIONS}
    documents = {"clusterplane-events": Notice, "clusterplane.yaml": commands.DeployOptions, "policy": Policy}
    definitions: dict[str, Any] = {}
    for topic, actions in topics.items():
        definitions[topic] = _commands(actions, definitions)
    for name, model in documents.items():
        definitions[name] = _of(model, definitions)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Clusterplane's commands",
        "anyOf": [{"$ref": f"#/$defs/{topic}"} for topic in topics],
        "$defs": definitions,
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

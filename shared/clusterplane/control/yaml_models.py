"""Reads a small YAML file into a model, with a finding at the line of each mistake."""

from pathlib import Path

import yaml
from pydantic import ValidationError

from clusterplane.blueprint import document
from clusterplane.control.envelope import S, explain
from clusterplane.findings import Finding, Position, Refusal, has_errors


def read_model(model: type[S], path: Path, shown: str) -> S:
    data, findings = document.read_plain(path, shown)
    if has_errors(findings):
        raise refusal_of(findings)
    try:
        return model.model_validate(data or {})
    except ValidationError as error:
        root = next(yaml.compose_all(path.read_bytes(), Loader=yaml.CSafeLoader))
        keys = [key for key, _ in root.value] if isinstance(root, yaml.MappingNode) else []
        places = {key.value: (key.start_mark.line + 1, key.start_mark.column + 1) for key in keys}
        findings = []
        for each in error.errors():
            field = str(each["loc"][0]) if each["loc"] else shown
            message, hint = f"{field:.80}: {explain(model, each)}", f"The fields are {', '.join(model.model_fields)}."
            findings.append(Finding("option", "error", message, hint, Position(shown, *places.get(field, (1, 1)))))
        raise refusal_of(findings) from None


def refusal_of(findings: list[Finding]) -> Refusal:
    """A refusal that quotes the first error and carries them all."""
    first, *others = [finding for finding in findings if finding.level == "error"]
    file, line, column = first.position
    more = f" ({len(others)} more in findings)" if others else ""
    return Refusal("invalid", f"{file}:{line}:{column}: {first.message}", f"{first.hint}{more}", findings)

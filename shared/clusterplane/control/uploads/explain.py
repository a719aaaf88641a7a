"""What can be said about an upload even when it does not compile: whose it is, what it lacks, where it is wrong."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from clusterplane.blueprint import document
from clusterplane.blueprint.model import Blueprint
from clusterplane.control.records import DEPLOYMENT_NAME
from clusterplane.control.uploads.layout import Incomplete
from clusterplane.deployment.runs import Source
from clusterplane.findings import Finding

_MAX_FINDINGS = 50
_MAX_TEXT = 500
_UNSET_VAR = "unset-variable"
_MISSING_MODULE = "missing-module"


def deployment_name(draft: Blueprint | None, root: Path, source: Source) -> str:
    """Empty if it cannot be told, or cannot be used."""
    name = draft.values.get("deployment_name") if draft else source.values.get("deployment_name")
    for file in filter(None, (source.deployment_file, source.blueprint)):
        name = name or _written_name(root / file)
    return name if isinstance(name, str) and re.fullmatch(DEPLOYMENT_NAME, name) else ""


def _written_name(path: Path) -> str:
    found = re.search(rb"""^ +deployment_name: *["']?([\w-]+)["']?\s*(#|$)""", path.read_bytes(), re.MULTILINE)
    return found[1].decode() if found else ""


def used(draft: Blueprint | None, root: Path, source: Source) -> list[str]:
    paths = [root / source.blueprint, *([root / source.deployment_file] if source.deployment_file else [])]
    if draft:
        paths += [staged.source for staged in draft.staged]
        paths += [module.source.directory for module in draft.modules.values() if module.source.kind == "local"]
    return [str(path.relative_to(root)) for path in map(Path.resolve, paths) if path.is_relative_to(root)]


def missing(draft: Blueprint | None, findings: list[Finding], source: Source) -> Incomplete | None:
    """What the upload lacks, unless it is also wrong in a way that no further file can mend."""
    errors = [finding for finding in findings if finding.level == "error"]
    unset = [error for error in errors if error.rule == _UNSET_VAR]
    if unset and not source.deployment_file:
        names = f"{Path(source.blueprint).stem}-deployment.yaml or deployment.yaml"
        return Incomplete(f"The upload has no deployment file ({names}) beside {source.blueprint}.", unset[0].message)
    absent = [staged for staged in (draft.staged if draft else ()) if not staged.source.exists()]
    if absent and all(error.rule == _STAGED_MISSING for error in errors):
        return Incomplete(f"The upload lacks what the blueprint stages: {', '.join(each.path for each in absent)}.")
    return None


def with_source_lines(findings: Iterable[Finding], root: Path) -> list[dict[str, Any]]:
    """Findings as they are stored, errors first. The upload is gone by the time that they are read."""
    shown = sorted(findings, key=lambda finding: finding.level != "error")[:_MAX_FINDINGS]
    lines = {file: _lines(root, file) for file in {finding.position.file for finding in shown}}
    return [
        {
            **finding._replace(message=finding.message[: 2 * _MAX_TEXT], related=finding.related[:5]).as_json(),
            "source_line": "".join(lines[finding.position.file][finding.position.line - 1 :][:1])[:_MAX_TEXT],
        }
        for finding in shown
    ]


def _lines(root: Path, file: str) -> list[str]:
    path = (root / file).resolve()
    return document.lines(path) if path.is_relative_to(root) and path.is_file() else []

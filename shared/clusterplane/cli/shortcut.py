"""Runs a plainly written `expand` or `validate` without click, which takes longer to import than they take to run.

Whatever is not plainly right, help and mistakes included, is left to click.
"""

import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_SHARED = {
    "-d": "deployment_file",
    "--deployment-file": "deployment_file",
    "-l": "validation_level",
    "--validation-level": "validation_level",
    "--module-path": "module_path",
    "--vars": "vars",
    "--backend-config": "backend_config",
    "--skip-validators": "skip_validators",
}
_FLAGS = {"expand": {**_SHARED, "-o": "out", "--out": "out"}, "validate": {**_SHARED, "--format": "format"}}
_CHOICES = {"validation_level": ("ERROR", "WARNING", "IGNORE"), "format": ("text", "json")}


def run(arguments: Sequence[str]) -> bool:
    """Whether the call was taken."""
    call = parse(arguments)
    if call is None:
        return False
    gc.disable()  # the process is short-lived, and makes few cycles
    from clusterplane.cli import compiling

    (compiling.expand if arguments[0] == "expand" else compiling.validate)(*call)
    gc.freeze()  # nor need the exit look for any
    return True


def parse(arguments: Sequence[str]) -> tuple[Path, dict[str, Any]] | None:
    """The blueprint and the flags, as click would give them."""
    rest = iter(arguments)
    known = _FLAGS.get(next(rest, ""), {})
    paths = []
    flags: dict[str, Any] = {}
    for argument in rest if known else ():
        if not argument.startswith("-"):
            paths.append(Path(argument))
            continue
        flag, sign, text = argument.partition("=") if argument.startswith("--") else (argument, "", "")
        name = known.get(flag)
        value = name and _value(name, text if sign else next(rest, ""))
        if not (name and value):
            return None
        flags[name] = flags.get(name, ()) + value if isinstance(value, tuple) else value
    return (paths[0], flags) if len(paths) == 1 else None


def _value(name: str, text: str) -> Any:
    if not text or '"' in text:
        return None
    if name in _CHOICES:
        return text if text in _CHOICES[name] else None
    if name == "module_path":
        return (Path(text),) if Path(text).is_dir() else None
    return Path(text) if name in ("deployment_file", "out") else tuple(text.split(","))

"""Copies modules and staged files into a deployment folder."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from clusterplane.blueprint.interfaces import read_interface
from clusterplane.blueprint.model import Blueprint, Module, Source

MODULES = "_modules"
_NOT_PART_OF_A_MODULE = (".git", ".terraform", "__pycache__")


def copy(source: Path, target: Path, *, leaving_out: Iterable[str] = ()) -> None:
    """Copy a file or a tree, following links. The copy is writable, and never takes in a deployment folder."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if not source.is_dir():
        shutil.copyfile(source, target)
        target.chmod(stat.S_IMODE(source.stat().st_mode) | stat.S_IWUSR)
        return
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        if entry.name not in leaving_out and entry.exists() and not (entry / ".ghpc").is_dir():
            copy(entry, target / entry.name, leaving_out=leaving_out)


def is_relative(call: str) -> bool:
    return call.startswith(("./", "../"))


def reachable(directory: Path) -> list[Path]:
    """A module's directory and those of every module that it reaches through relative sources."""
    found = [Path(os.path.normpath(directory))]
    for each in found:
        called = {Path(os.path.normpath(each / call)) for call in read_interface(each).calls if is_relative(call)}
        found.extend(sorted(path for path in called.difference(found) if path.is_dir()))
    return found


def copy_modules(blueprint: Blueprint, folder: Path) -> dict[str, str]:
    """Copy what Terraform and Packer will not fetch; return the `source` to write for each Terraform module."""
    sources = {}
    embedded: set[str] = set()
    roots: dict[Path, str] = {}
    for module in blueprint.modules.values():
        source = module.source
        if module.kind == "packer":
            _copy_packer(module, folder)
        elif source.kind == "local":
            sources[module.id] = _copy_local(source, folder / module.group)
        elif source.kind == "remote":
            sources[module.id] = source.address
        else:
            # Two module roots may each have a module of the same path, so each gets its own place.
            root = roots.setdefault(source.package, f"embedded-{len(roots) + 1}" if roots else "embedded")
            written = f"../{MODULES}/{root}/{source.subdirectory}"
            if written not in embedded:
                embedded.add(written)
                copy_with_callees(source.package, source.subdirectory, folder / MODULES / root)
            sources[module.id] = written
    return sources


def copy_with_callees(root: Path, module: str, target: Path) -> None:
    """Copy a module of a module root, and those that it calls, each to the same path under the target."""
    base = os.path.normpath(root)
    for directory in reachable(root / module):
        if directory.is_relative_to(base):
            copy(directory, target / directory.relative_to(base), leaving_out=_NOT_PART_OF_A_MODULE)


def _copy_local(source: Source, group: Path) -> str:
    digest = hashlib.md5(os.path.normpath(source.text).encode(), usedforsecurity=False).hexdigest()
    name = f"modules/{source.directory.resolve().name}-{digest[:4]}"
    if not (group / name).exists():
        copy(source.directory, group / name, leaving_out=_NOT_PART_OF_A_MODULE)
    return f"./{name}"


def _copy_packer(module: Module, folder: Path) -> None:
    whole = module.source.package if module.source.kind == "remote" else module.source.directory
    copy(whole, folder / module.group / module.id, leaving_out=_NOT_PART_OF_A_MODULE)

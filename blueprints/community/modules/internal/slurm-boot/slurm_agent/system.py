"""This host's files, programs and services."""

import contextlib
import fcntl
import os
import shutil
import subprocess
from pathlib import Path
from typing import IO, Iterator

ROOT = Path(os.environ.get("VM_ROOT", "/"))
HOME = ROOT / "opt/clusterplane/slurm_agent"
COMMANDS = HOME / "bin"
STATE = ROOT / "var/spool/slurm"
LOGS = ROOT / "var/log/slurm"
UNITS = ROOT / "etc/systemd/system"
# A Slurm built from source looks under its own prefix.
SLURM_ETC = ROOT / ("usr/local/etc/slurm" if (ROOT / "usr/local/sbin/slurmd").exists() else "etc/slurm")


class AgentError(Exception):
    pass


def run(*command: str) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, universal_newlines=True)
    if result.returncode:
        raise AgentError(f"{' '.join(command)}: {(result.stderr or result.stdout).strip()}")
    return result.stdout


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise AgentError(f"this image has no {name}")
    return path


def write(path: Path, text: str, mode: int = 0o644) -> None:
    """Readers see the old text or the new, and never see it with looser permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.touch(0o600)
    draft.write_bytes(text.encode())
    draft.chmod(mode)
    draft.replace(path)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[IO[str]]:
    with path.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        yield file


def define_unit(name: str, **sections: str) -> None:
    """Ours replace the distribution's, which do not start without a local slurm.conf. Only `boot` starts them."""
    write(UNITS / name, "\n".join(f"[{title}]\n{body}\n" for title, body in sections.items()))
    run("systemctl", "daemon-reload")


def restart(unit: str) -> None:
    run("systemctl", "restart", unit)

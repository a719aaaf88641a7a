"""Finds the sandbox's processes by a variable that they inherit, which still works when their parent has crashed."""

import contextlib

import psutil

SANDBOX_MARK = "SANDBOX_PROCESS_OF"
BUILD_MARK = "SANDBOX_PROCESS_OF_BUILD"


def marked(mark: str, value: str) -> list[psutil.Process]:
    found = psutil.process_iter(["environ"])
    return [process for process in found if (process.info["environ"] or {}).get(mark) == value]


def kill_marked(mark: str, value: str) -> None:
    """Repeats until none is left, as one may fork while the others are killed."""
    while found := marked(mark, value):
        for process in found:
            with contextlib.suppress(psutil.NoSuchProcess):
                for victim in [process, *process.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        victim.kill()

"""Runs Terraform and Packer so that they can be stopped without losing state."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from clusterplane.findings import Refusal

_AUTOMATION = {"TF_IN_AUTOMATION": "1", "TF_INPUT": "0", "CHECKPOINT_DISABLE": "1", "PACKER_NO_COLOR": "1"}


class Interrupted(Refusal):
    def __init__(self) -> None:
        super().__init__("interrupted", "Interrupted.", "What was finished is recorded; run it again to go on.")


class Supervisor:
    """Runs one program at a time. An interrupt reaches it exactly once, as a second would abandon work in flight."""

    def __init__(self) -> None:
        self.interrupted = False
        self._unsignalled: list[subprocess.Popen[str]] = []

    def interrupt(self) -> None:
        """Safe to call from any thread, and from a signal handler."""
        self.interrupted = True
        with contextlib.suppress(IndexError):
            self._unsignalled.pop().send_signal(signal.SIGINT)

    def pause(self, seconds: float = 0) -> None:
        """Sleep, but raise as soon as there has been an interrupt."""
        end = time.monotonic() + seconds
        while not self.interrupted and time.monotonic() < end:
            time.sleep(0.1)
        if self.interrupted:
            raise Interrupted

    @contextlib.contextmanager
    def taking_signals(self, notify: Callable[[], None]) -> Iterator[None]:
        """While in this block, a signal that would end this process interrupts the program instead."""

        def handle(_number: int, _frame: object) -> None:
            notify()
            self.interrupt()

        before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def stream(self, command: Sequence[str], directory: Path, on_line: Callable[[str], None]) -> int:
        """Run to the end, passing on each line printed; return the exit status."""
        self.pause()
        with _start(command, directory, subprocess.STDOUT) as process:
            self._unsignalled.append(process)
            try:
                if self.interrupted:
                    self.interrupt()
                for line in process.stdout or ():
                    on_line(line.rstrip("\n"))
            except BaseException:
                # A closed pipe would kill Terraform before it saved its state.
                self.interrupt()
                process.communicate()
                raise
            finally:
                self._unsignalled.clear()
        return process.returncode


def capture(command: Sequence[str], directory: Path) -> subprocess.CompletedProcess[str]:
    """Run a short command, even after an interrupt."""
    with _start(command, directory, subprocess.PIPE) as process:
        stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def _start(command: Sequence[str], directory: Path, stderr: int) -> subprocess.Popen[str]:
    # In a session of its own, the program does not also get the terminal's Ctrl-C.
    return subprocess.Popen(
        command,
        cwd=directory,
        env=os.environ | _AUTOMATION,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )

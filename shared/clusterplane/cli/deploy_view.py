"""What `deploy` and `destroy` show and ask."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

import click

from clusterplane.cli.log_lines import say, warn
from clusterplane.deployment.activity import Activity
from clusterplane.deployment.runs import GroupPlan, Plan
from clusterplane.deployment.terraform import Message
from clusterplane.findings import Refusal

_MARKS = {"create": ("+", "green"), "update": ("~", "yellow"), "replace": ("-/+", "red"), "delete": ("-", "red")}
# Every `init` from a provider mirror gives this warning, and it asks nothing of the user.
_NOISE = "Incomplete lock file information"


class Watcher:
    """Prints Terraform's messages as log lines, with a line of live progress below them on a terminal."""

    def __init__(self) -> None:
        self._activity = Activity()
        self._warned: set[str] = set()
        self._copy: TextIO | None = None
        self._show_status: Callable[[str], None] = lambda _status: None

    def __call__(self, message: Message) -> None:
        activity = self._activity
        if self._copy and "@timestamp" in message:
            print(json.dumps(message), file=self._copy, flush=True)
        if line := activity.take(message):
            say(f"[{activity.done}/{activity.total}] {line}")
            self._show_status(f"{activity.done} of {activity.total} done; {', '.join(activity.active[:2])}")
        diagnostic = message.get("diagnostic", {})
        if diagnostic.get("severity") == "warning" and _NOISE not in diagnostic["summary"]:
            text = f"{diagnostic['summary']}: {diagnostic['detail']}"
            if text not in self._warned:
                self._warned.add(text)
                warn(text)

    @contextlib.contextmanager
    def live(self, status: str, copy_to: Path | None = None) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if copy_to:
                self._copy = stack.enter_context(copy_to.open("w", encoding="utf-8"))
                stack.callback(setattr, self, "_copy", None)
            if sys.stdout.isatty():
                from rich.console import Console
                from rich.text import Text

                spinner = stack.enter_context(Console().status(Text(status)))
                self._show_status = lambda text: spinner.update(Text(text))
            yield


def show_plan(group: GroupPlan) -> None:
    plan = Plan(groups=(group,))
    say(f"Group {group.group}: {plan.summary() if plan.changes else 'only its outputs or records change'}.")
    for module, changes in plan.by_module().items():
        click.secho(f"  {module}", bold=True)
        for change in changes:
            mark, colour = _MARKS[change.action]
            click.echo(f"    {click.style(f'{mark:>3}', fg=colour)} {change.address.removeprefix(f'module.{module}.')}")


def should_apply(details: Callable[[], str]) -> bool:
    """Ask until the answer is to apply, to continue without applying, or to stop, which is no failure."""
    while True:
        click.echo("(D)isplay the changes, (A)pply them, (S)top, or (C)ontinue without applying? [d,a,s,c] ", nl=False)
        answer = sys.stdin.readline()
        if not answer:
            raise Refusal("no-answer", "The input ended before an answer.", "Pass --auto-approve to run unattended.")
        match answer.strip().lower():
            case "d":
                click.echo(details())
            case "a":
                return True
            case "c":
                return False
            case "s":
                say("Stopped.")
                raise click.exceptions.Exit(0)

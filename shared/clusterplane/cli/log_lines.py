"""Log lines as `gcluster` writes them: a UTC time first, information to stdout and the rest to stderr."""

from datetime import UTC, datetime

import click


def say(text: str) -> None:
    click.echo(_stamped(text))


def warn(text: str) -> None:
    click.echo(_stamped(f"{click.style('warning', fg='yellow', bold=True)}: {text}"), err=True)


def complain(text: str) -> None:
    click.echo(_stamped(f"{click.style('error', fg='red', bold=True)}: {text}"), err=True)


def _stamped(text: str) -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}: {text}"

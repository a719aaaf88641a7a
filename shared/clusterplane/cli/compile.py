"""`validate`, `expand` and `graph`: the verbs that need no network and no credentials."""

from pathlib import Path
from typing import Any

import click

from clusterplane.blueprint import graph as graphs
from clusterplane.cli import compiling
from clusterplane.cli.blueprint_options import blueprint_options, global_options

_blueprint_argument = click.argument("blueprint", type=click.Path(path_type=Path))


@click.command()
@_blueprint_argument
@click.option("--format", type=click.Choice(["text", "json"]), default="text", help="How to print the findings.")
@blueprint_options
@global_options
def validate(blueprint: Path, **flags: Any) -> None:
    """Find a blueprint's mistakes, offline."""
    compiling.validate(blueprint, flags)


@click.command()
@_blueprint_argument
@click.option("-o", "--out", type=click.Path(path_type=Path), help="The file to write; expanded.yaml by default.")
@blueprint_options
@global_options
def expand(blueprint: Path, **flags: Any) -> None:
    """Write a blueprint with its defaults and wiring spelt out."""
    compiling.expand(blueprint, flags)


@click.command()
@_blueprint_argument
@blueprint_options
@global_options
def graph(blueprint: Path, **flags: Any) -> None:
    """Print a Mermaid diagram of a blueprint's modules. Validators do not run."""
    expanded = compiling.load(blueprint, {**flags, "validation_level": "IGNORE"})
    click.echo(graphs.mermaid(graphs.module_graph(expanded)), nl=False)

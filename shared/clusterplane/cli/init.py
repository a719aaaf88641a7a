"""`clusterplane init`."""

import shutil
from pathlib import Path

import click

from clusterplane import assets
from clusterplane.blueprint import spelling
from clusterplane.findings import Refusal


@click.command()
@click.argument("name", required=False)
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def init(name: str | None, folder: Path | None) -> None:
    """Copy the ready blueprint NAME into FOLDER (default: ./NAME). Without a name, list them."""
    ready = {path.parent.name: path.parent for path in sorted(assets.BLUEPRINTS.glob("*/blueprint.yaml"))}
    if name is None:
        for each, source in ready.items():
            title = (source / "README.md").read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
            click.echo(f"{each:{max(map(len, ready))}}  {title}")
        return
    if name not in ready:
        hint = spelling.suggest(name, ready) or f"Choose one of: {', '.join(ready)}."
        raise Refusal("unknown_blueprint", f'There is no ready blueprint "{name}".', hint)
    folder = folder or Path(name)
    if folder.exists() and any(folder.iterdir()):
        raise Refusal("folder_in_use", f"{folder} is not empty.", f"Name another: clusterplane init {name} FOLDER")
    shutil.copytree(ready[name], folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    click.echo(f"Copied {name} to {folder}. Put your values in {folder / 'deployment.yaml'}, then run:")
    click.echo(f"  clusterplane validate {folder / 'blueprint.yaml'} -d {folder / 'deployment.yaml'}")
    click.echo(f"  clusterplane deployments upload {folder}")

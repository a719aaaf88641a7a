import pytest
from click.testing import CliRunner

from clusterplane import assets
from clusterplane.cli.init import init


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(init, arguments)


def test_every_listed_blueprint_is_copied_whole(run, tmp_path):
    names = [line.split()[0] for line in run().output.splitlines()]

    assert {"a3-high", "cpu", "h4d", "tpu-v6e"} <= set(names)
    for name in names:
        assert run(name).exit_code == 0
        for original in filter(lambda path: path.is_file(), (assets.BLUEPRINTS / name).rglob("*")):
            assert (tmp_path / original.relative_to(assets.BLUEPRINTS)).read_bytes() == original.read_bytes()


def test_a_folder_in_use_is_left_alone(run, tmp_path):
    run("cpu")
    (tmp_path / "cpu" / "deployment.yaml").write_text("mine")

    assert "not empty" in str(run("cpu").exception)
    assert (tmp_path / "cpu" / "deployment.yaml").read_text() == "mine"


def test_a_misspelt_name_gets_a_hint(run):
    assert "tpu-v6e" in str(run("tpu-v6").exception)

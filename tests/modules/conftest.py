import pytest

from support.clusters import Deployment


@pytest.fixture
def deployment_of(sandbox, tmp_path_factory):
    """Makes a Deployment of a blueprint's folder. A cluster that a test leaves behind is stopped."""
    made = []

    def make(folder, **variables):
        made.append(Deployment(sandbox, tmp_path_factory.mktemp("deployment"), folder / "blueprint.yaml", **variables))
        return made[-1]

    yield make
    for deployment in made:
        for name in deployment.resources("/clusters/"):
            sandbox.api("DELETE", name.replace("container/", "container/v1/", 1))

"""The folder that holds one sandbox's data, and the names that every sandbox has."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

PROJECT = "demo-project"
REGION = "us-central1"
TOKEN = "sandbox"


@dataclass(frozen=True)
class Options:
    policy: str | None = None
    crds: str | None = None
    pod_seconds: float = 120


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def at(cls, path: Path | None) -> "Home":
        return cls((path or platformdirs.user_data_path("clusterplane") / "sandbox").resolve())

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def log(self) -> Path:
        return self.logs / "sandbox.log"

    @property
    def port(self) -> Path:
        """Holds the port of the last run, which the next one takes again if it can."""
        return self.path / "port"

    @property
    def exports(self) -> Path:
        """Holds the clients' environment as JSON. The server writes it once it is ready."""
        return self.path / "environment.json"

    @property
    def options(self) -> Options:
        return Options(**json.loads((self.path / "options.json").read_bytes()))

    def save_options(self, options: Options) -> None:
        (self.path / "options.json").write_text(json.dumps(asdict(options)))

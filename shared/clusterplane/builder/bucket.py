"""One bucket, with typed reads."""

from typing import NamedTuple, TypeVar

from clusterplane.cloud.storage import Storage
from clusterplane.deployment.runs import Message

M = TypeVar("M", bound=Message)


class Bucket(NamedTuple):
    storage: Storage
    name: str

    def at(self, url: str) -> tuple["Bucket", str]:
        """The bucket and the path of a `gs://` address."""
        name, _, path = url.removeprefix("gs://").partition("/")
        return Bucket(self.storage, name), path

    def read(self, name: str) -> bytes | None:
        return self.storage.read(self.name, name)

    def write(self, name: str, content: bytes) -> None:
        self.storage.write(self.name, name, content)

    def load(self, name: str, model: type[M]) -> M | None:
        content = self.read(name)
        return None if content is None else model.model_validate_json(content)

    def save(self, name: str, message: Message) -> None:
        self.write(name, message.model_dump_json().encode())

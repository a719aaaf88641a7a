"""The forms of a module's `source`."""

from pathlib import Path
from typing import NamedTuple

from clusterplane.blueprint.model import Source
from clusterplane.blueprint.nodes import Name

EMBEDDED_PREFIXES = ("modules/", "community/modules/")
_LOCAL_PREFIXES = ("./", "../", "/")
_GIT_HOSTS = ("github.com/", "gitlab.com/", "bitbucket.org/")
_NOWHERE = Path()


class Remote(NamedTuple):
    getter: str  # "git", "gcs", or "" for a form that is not supported
    url: str
    subdirectory: str
    ref: str


def source_of(name: Name) -> Source:
    """A source that has not been looked for yet."""
    text, position = name
    if text.startswith(EMBEDDED_PREFIXES):
        return Source(text, position, "embedded", text, text.rstrip("/"), _NOWHERE)
    if text.startswith(_LOCAL_PREFIXES):
        return Source(text, position, "local", text, "", _NOWHERE)
    return Source(text, position, "remote", text, remote_of(text).subdirectory, _NOWHERE)


def remote_of(address: str) -> Remote:
    """Take apart `GETTER::URL//SUBDIRECTORY?ref=REF`, and its shorthands."""
    location, _, query = address.partition("?")
    getter, _, location = location.partition("::") if location.startswith(("git::", "gcs::")) else ("", "", location)
    cut = location.find("//", location.find("://") + 3 if "://" in location else 0)
    url, subdirectory = (location, "") if cut < 0 else (location[:cut], location[cut + 2 :])
    if url.startswith(_GIT_HOSTS):
        parts = url.split("/")
        getter, url = "git", f"https://{'/'.join(parts[:3]).removesuffix('.git')}.git"
        subdirectory = "/".join([*parts[3:], subdirectory])
    elif url.startswith("git@"):
        getter = "git"
    ref = next((pair.removeprefix("ref=") for pair in query.split("&") if pair.startswith("ref=")), "")
    return Remote(getter, url, subdirectory.strip("/"), ref)


def in_toolkit(url: str, version: str, source: str) -> str:
    """The address of an embedded source under `toolkit_modules_url`, which is a git repository unless it says not."""
    if not remote_of(url).getter:
        url = f"git::file://{url}" if url.startswith("/") else f"git::{url}"
    return f"{url.rstrip('/')}//{source}?ref={version}&depth=1"


def is_usable_path(path: str) -> bool:
    """Whether the file system can be asked about it."""
    encoded = path.encode(errors="replace")
    return b"\0" not in encoded and len(encoded) < 2048 and max(map(len, encoded.split(b"/"))) < 240

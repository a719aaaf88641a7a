"""JSON values as Google's APIs write and change them."""

import base64
import hashlib
import json
import re
from datetime import UTC, datetime
from typing import Any

from clusterplane_sandbox.rest import errors

Json = dict[str, Any]

LABEL_KEY = re.compile(r"[^\W\d_][\w-]{0,62}")
LABEL_VALUE = re.compile(r"[\w-]{0,63}")


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def fingerprint(value: object) -> str:
    return encode(hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()[:8])


def last(path: str) -> str:
    """The short name in a resource name or URL."""
    return path.rpartition("/")[2]


def camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    return value


def merged(current: Any, patch: Any) -> Any:
    """A JSON merge patch: objects are merged, lists replaced, and a null removes its field."""
    if not isinstance(current, dict) or not isinstance(patch, dict):
        return without_nulls(patch)
    return without_nulls(current | {key: merged(current.get(key), item) for key, item in patch.items()})


def masked(current: Json, update: Json, mask: str) -> Json:
    """`current` with the top-level fields that an update mask names taken from `update`."""
    fields = [camel_case(path.partition(".")[0]) for path in mask.split(",") if path] or list(update)
    return {
        key: item for key, item in (current | {name: update.get(name) for name in fields}).items() if item is not None
    }


def check_name(name: str, pattern: str, field: str = "name") -> str:
    if not re.fullmatch(pattern, name):
        raise errors.invalid(f"Invalid value for field '{field}': '{name}'. Must be a match of regex '{pattern}'")
    return name


def check_labels(labels: dict[str, str]) -> None:
    for key, value in labels.items():
        if not LABEL_KEY.fullmatch(key) or not LABEL_VALUE.fullmatch(value) or (key + value).lower() != key + value:
            raise errors.invalid(
                f"Invalid label '{key}: {value}'. Keys and values hold at most 63 lowercase letters, digits, "
                "underscores and dashes, and a key starts with a letter."
            )

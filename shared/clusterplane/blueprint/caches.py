"""The user's cache folder."""

import os
from pathlib import Path


def folder(name: str) -> Path:
    if chosen := os.environ.get("CLUSTERPLANE_CACHE"):
        return Path(chosen, name)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", "/"), ".cache"), "clusterplane", name)

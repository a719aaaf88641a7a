"""gcloud's settings, read from its files: running it takes a second, and it may not be installed."""

import os
import re
from contextlib import suppress
from pathlib import Path


def gcloud_property(name: str) -> str:
    """`project` or `account`. Empty if it is not set."""
    if value := os.environ.get(f"CLOUDSDK_CORE_{name.upper()}"):
        return value
    home = Path(os.environ.get("CLOUDSDK_CONFIG") or Path.home() / ".config" / "gcloud")
    with suppress(OSError, ValueError):
        active = os.environ.get("CLOUDSDK_ACTIVE_CONFIG_NAME") or (home / "active_config").read_text().strip()
        if found := re.search(rf"^{name} *= *(\S+)", (home / "configurations" / f"config_{active}").read_text(), re.M):
            return found[1]
    return ""

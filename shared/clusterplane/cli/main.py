"""The `clusterplane` command's entry point. As with `gcluster`, a failure exits 1."""

import sys

from clusterplane.cli import shortcut
from clusterplane.findings import Refusal, Unavailable


def main() -> None:
    try:
        if not shortcut.run(sys.argv[1:]):
            from clusterplane.cli import root

            sys.exit(root.run())
    except (Refusal, Unavailable, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped.")

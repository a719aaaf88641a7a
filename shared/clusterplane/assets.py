"""Where the folders that travel with the package are: inside it when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

# Ready blueprints, with `modules/` and `community/modules/` laid out as `--module-path` expects.
BLUEPRINTS = ROOT / "blueprints"
FUNCTIONS = ROOT / "functions"

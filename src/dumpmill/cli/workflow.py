"""Where the Snakefile is."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def workflow_folder() -> Path:
    """The folder of the Snakefile, rules, scripts and profiles: inside an installed package, else the checkout."""
    packaged = _PACKAGE / "workflow"
    return packaged if (packaged / "Snakefile").is_file() else _PACKAGE.parent.parent

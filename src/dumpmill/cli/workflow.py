"""Where the Snakefile is."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def workflow_folder() -> Path:
    """The folder of the Snakefile, rules, scripts and profiles: inside an installed package, else the checkout."""
    packaged = _PACKAGE / "workflow"
    return packaged if (packaged / "Snakefile").is_file() else _PACKAGE.parent.parent


def find_profile(name: str) -> str:
    """This folder's profile of that name, else a shipped one, else whatever Snakemake makes of the name."""
    places = Path(name), Path("profiles", name), workflow_folder() / "profiles" / name, workflow_folder() / name
    return next((str(place) for place in places if (place / "config.yaml").is_file()), name)

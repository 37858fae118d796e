"""Where the Snakefile is."""

from pathlib import Path

from dumpmill.errors import DumpmillError

_PACKAGE = Path(__file__).resolve().parent.parent


def workflow_folder() -> Path:
    """The folder of the Snakefile, rules, scripts and profiles: inside an installed package, else the checkout."""
    packaged = _PACKAGE / "workflow"
    return packaged if (packaged / "Snakefile").is_file() else _PACKAGE.parent.parent


def find_profile(name: str) -> str:
    """This folder's profile of that name, else a shipped one, else one that Snakemake knows."""
    places = Path(name), Path("profiles", name), workflow_folder() / "profiles" / name, workflow_folder() / name
    if found := next((place for place in places if (place / "config.yaml").is_file()), None):
        return str(found)
    from snakemake.cli import get_profile_dir  # slow to import

    if not get_profile_dir(name):
        files = (file for folder in (Path(), workflow_folder()) for file in folder.glob("profiles/*/config.yaml"))
        names = sorted({file.parent.name for file in files} - {"default"})
        raise DumpmillError(f"There is no profile {name}, only {', '.join(names)}.")
    return name

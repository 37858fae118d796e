import subprocess
import sys

import pytest

from dumpmill.cli import COMMANDS, main


@pytest.mark.parametrize("arguments", [[], ["-h"], ["--help"]])
def test_help_lists_every_command(arguments, capsys):
    assert main(arguments) == 0
    shown = capsys.readouterr().out
    assert all(name in shown and purpose in shown for name, purpose in COMMANDS.items())


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_its_own_help(name, capsys):
    assert main([name, "--help"]) == 0
    assert f"dumpmill {name}" in capsys.readouterr().out


def test_a_misspelt_command_gets_the_nearest(capsys):
    assert main(["stats"]) == 2
    assert capsys.readouterr().err == "dumpmill has no command stats; did you mean status?\n"


def test_a_wrong_option_fails(capsys):
    assert main(["status", "--loud"]) == 2
    assert "loud" in capsys.readouterr().err


def packages_loaded_by(*arguments):
    code = (
        "import sys; before = set(sys.modules); from dumpmill.cli import main; main(sys.argv[1:]);"
        "print(); print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_dispatch_loads_no_library():
    assert packages_loaded_by("--help") == {"dumpmill"}


@pytest.mark.parametrize("name", COMMANDS)
def test_no_command_loads_a_heavy_library_to_start(name):
    heavy = {"duckdb", "numba", "numpy", "pandas", "pyarrow", "pydantic", "pyspark", "snakemake"}
    assert not packages_loaded_by(name, "--help") & heavy

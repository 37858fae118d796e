"""Measure speed and memory, and print each figure beside its goal."""

import argparse
import pkgutil
import sys
from importlib import import_module
from types import ModuleType

from rich.console import Console

import benchmarks
from benchmarks.harness import Bench, BenchmarkError, Figure
from benchmarks.harness.figures import tabulate


def find_subjects() -> dict[str, ModuleType]:
    modules = pkgutil.iter_modules(benchmarks.__path__)
    names = [module.name for module in modules if not module.ispkg and not module.name.startswith("_")]
    return {name: import_module(f"benchmarks.{name}") for name in names}


def main(arguments: list[str] | None = None) -> int:
    subjects = find_subjects()
    asked = _parse(arguments, subjects)
    figures: list[tuple[str, Figure]] = []
    failed = False
    for name in asked.only or subjects:
        pairs = (each.removeprefix(f"{name}.").split("=", 1) for each in asked.given if each.startswith(f"{name}."))
        try:
            for figure in subjects[name].figures(Bench(asked.quick, dict(pairs))):
                figures.append((name, figure))
        except (BenchmarkError, OSError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed = True
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 140)
    console.print("", tabulate(figures))
    if asked.quick:
        console.print("\nThe goals are for full-size inputs. On these small ones, start-up and noise weigh far more.")
    return int(failed)


def _parse(arguments: list[str] | None, subjects: dict[str, ModuleType]) -> argparse.Namespace:
    options = {
        f"{name}.{option}": meaning
        for name, subject in subjects.items()
        for option, meaning in getattr(subject, "OPTIONS", {}).items()
    }
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use small inputs")
    parser.add_argument("--only", action="append", choices=list(subjects), help="measure only this subject")
    meanings = "; ".join(f"{option}: {meaning}" for option, meaning in options.items())
    parser.add_argument("given", nargs="*", metavar="SUBJECT.OPTION=VALUE", help=meanings)
    asked = parser.parse_args(arguments)
    for each in asked.given:
        option, _, value = each.partition("=")
        if option not in options or not value:
            parser.error(f"{each} should be NAME=VALUE, where NAME is one of {', '.join(options)}")
    return asked


if __name__ == "__main__":
    sys.exit(main())

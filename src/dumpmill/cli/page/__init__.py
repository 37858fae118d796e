"""`dumpmill page`."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dumpmill.cli.command import ConfigFile, run, words
from dumpmill.errors import DumpmillError

if TYPE_CHECKING:
    from dumpmill import Extractor, Page, StoredWiki

_DATASETS = typer.Option(
    "--dataset", "--datasets", "-d", metavar="NAMES", help="Datasets, sets or extractors. The default is the run's."
)
_FORMAT = "The default is text on a terminal, and otherwise N-Triples."


def page(
    language: Annotated[str, typer.Argument(metavar="LANGUAGE", help="One that a run has split, such as en.")],
    title: Annotated[list[str], typer.Argument(metavar="TITLE", help="As typed, as a link or as an address.")],
    explain: Annotated[bool, typer.Option("--explain", "-e", help="Say what gave each triple, and what not.")] = False,
    dataset: Annotated[list[str] | None, _DATASETS] = None,
    source: Annotated[bool, typer.Option("--source", help="Print the page's wikitext instead.")] = False,
    wikitext: Annotated[Path | None, typer.Option(metavar="FILE", help="Try this text; - is standard input.")] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Show only what that text changes.")] = False,
    mappings: Annotated[str | None, typer.Option(metavar="PATH", help="Try this mapping file or folder.")] = None,
    ontology: Annotated[str | None, typer.Option(metavar="FILE", help="Try this ontology.")] = None,
    follow: Annotated[bool, typer.Option(help="Follow a redirect, unless it is edited.")] = True,
    style: Annotated[Literal["text", "nt"] | None, typer.Option("--format", "-f", help=_FORMAT)] = None,
    configfile: ConfigFile = None,
) -> None:
    """Print one page's triples as a run makes them, with the mappings as they are now.

    \b
    Examples:
      dumpmill page en Albert Einstein
      dumpmill page de https://de.wikipedia.org/wiki/Ulm -d labels
      dumpmill page en Ulm --explain -d MappingExtractor
      dumpmill page en Ulm --source > ulm.wiki
      dumpmill page en Ulm --wikitext ulm.wiki --diff
    """
    from dumpmill import open_wiki
    from dumpmill.cli.page.explaining import show_mappings
    from dumpmill.cli.page.listing import Screen, note, write

    if diff and not wikitext:
        raise typer.BadParameter("--diff needs --wikitext.")
    if explain + diff + source + (style == "nt") > 1 or (source and wikitext):
        raise typer.BadParameter("Choose one of --explain, --diff, --source and --format nt; --source takes no text.")
    wiki, typed = open_wiki(language, configfile), " ".join(title)
    if wiki.is_outdated:
        note("The dump, the settings or the code changed since the last split, so this is the page as it was then.")
    stored = wiki.find(typed, follow=False) if wikitext else wiki.page(typed, follow)
    if stored and stored.title != wiki.title(typed):
        note(f"{wiki.title(typed)} redirects to {stored.title}; --no-follow shows the redirect itself.")
    if source and stored:
        write(stored.text + "\n")
        return
    extractor = wiki.extractor(words(dataset), ontology=ontology, mappings=mappings)
    shown = _edited(wiki, typed, stored, extractor, wikitext) if wikitext else stored
    assert shown
    screen = Screen(wiki.site)
    if explain:
        explanation = extractor.explain(shown)
        screen.show_triples(shown, explanation.triples)
        show_mappings(screen, explanation, extractor.wiki.mappings)
    elif diff:
        screen.show_changes(extractor.extract(stored) if stored else {}, extractor.extract(shown))
    elif (style or ("text" if sys.stdout.isatty() else "nt")) == "text":
        screen.show_triples(shown, {name: dict.fromkeys(found) for name, found in extractor.extract(shown).items()})
    elif triples := extractor.extract(shown):
        write("".join(f"{' '.join(triple)} .\n" for found in triples.values() for triple in found))
    else:
        note(f"{shown.title} gives no triples in these datasets.")
    screen.flush()
    if extractor.left_out:
        note(f"Not shown, since only a pass over the whole wiki can tell: {', '.join(extractor.left_out)}.")


def _edited(wiki: "StoredWiki", typed: str, stored: "Page | None", extractor: "Extractor", file: Path) -> "Page":
    from dumpmill.cli.page.listing import note

    try:
        text = (sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()).decode()
    except UnicodeDecodeError as error:
        raise DumpmillError(f"{file}: the text is not UTF-8, at byte {error.start:,}.") from None
    if stored is None:
        note(f"{wiki.why_missing(wiki.title(typed))}; this is a new one.")
        return extractor.page(wiki.title(typed), text)
    edit = extractor.page(stored.title, text)
    return stored._replace(text=edit.text, redirect=edit.redirect)


def main(arguments: list[str]) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # it would spend a fifth of the time on what is all kept to the end
    try:
        return run(page, arguments)
    finally:
        gc.freeze()
        gc.enable()

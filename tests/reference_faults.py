"""Sorts the facts that only the reference has by the kind of its fault, as docs/mappings.md lists them."""

import re
from collections import Counter, defaultdict
from urllib.parse import unquote


def faults(theirs, ours):
    """Counts by kind, for the sets that `Samples` gives. "unexplained" counts against us."""
    alternatives, on_page = defaultdict(list), set()
    for sample, subject, predicate, term in ours:
        alternatives[sample, subject, predicate].append(term)
        on_page.add((sample, _page(subject), predicate, _page(term)))
    counts = Counter()
    for sample, subject, predicate, term in theirs - ours:
        kind = _kind(predicate, term, alternatives[sample, subject, predicate])
        moved = (sample, _page(subject), predicate, _page(term)) in on_page
        counts[kind or ("on another node" if moved else "unexplained")] += 1
    return counts


def _page(term):
    return term.partition("__")[0] if isinstance(term, str) else term


def _letters(text):
    return re.sub(r"[\W_]", "", unquote(text)).lower()


def _digits(text):
    return re.sub(r"e[-+]\d+|\D", "", text).strip("0")


def _kind(predicate, term, ours):
    names = [other.partition("/resource/")[2] for other in ours if isinstance(other, str)]
    literals = [other for other in ours if not isinstance(other, str)]
    if isinstance(term, str):
        piece = _letters(term.partition("/resource/")[2])
        is_cut = predicate.endswith(("#seeAlso", "#differentFrom")) and any(piece in _letters(name) for name in names)
        return "title cut" if is_cut else None
    value, kind = term
    if not value:
        return "empty"
    if "/" not in kind or kind.endswith("#string"):
        if any(_letters(value) == _letters(text) for text, _ in literals):
            return "spaces, markup or sign"
        return "link as text" if any(_letters(name) and _letters(value) in _letters(name) for name in names) else None
    if kind.endswith(("#integer", "#double")):
        if any("#" in other and _digits(value) == _digits(text) for text, other in literals):
            return "separator"
        if any(_digits(text).startswith(_digits(value)) and text != value for text, _ in literals):
            return "first digits"
    return None

"""Scores datasets against what the DBpedia Extraction Framework wrote for the same dumps."""

import re
from urllib.parse import unquote

from pyoxigraph import NamedNode, RdfFormat, parse

from projects import unpacked

OWN_HOST = re.compile(r"http://(?:[\w-]+\.)?(?:dbpedia|wikipedia|wikimedia|w3)\.org/")
MEASURED = re.compile(r"#double$|#float$|/datatype/")


def read(path, lenient=False):
    if not path.exists():
        return set()
    triples = parse(unpacked(path, path.read_bytes()), RdfFormat.N_TRIPLES, lenient=lenient)
    return {(comparable(triple.subject), triple.predicate.value, comparable(triple.object)) for triple in triples}


def comparable(term):
    """Blind to the spelling of numbers, and to the damage that the framework does to outside addresses."""
    if isinstance(term, NamedNode):
        if OWN_HOST.match(term.value):
            return term.value
        return re.sub("/+", "/", unquote(unquote(term.value)).partition("|")[0].lower()).rstrip("/")
    if MEASURED.search(term.datatype.value):
        return f"{float(term.value):.7g}", term.datatype.value
    return term.value, term.language or term.datatype.value


class Samples:
    def __init__(self, corpus, folders):
        self.reference = corpus / "wikipedia/reference"
        self.folders = folders

    def ours(self, dataset):
        return {(name, *triple) for name, at in self.folders.items() for triple in read(at / f"{dataset}.nt.gz")}

    def theirs(self, dataset):
        files = {name: self.reference / name / f"{dataset}.nt.xz" for name in self.folders}
        return {(name, *triple) for name, file in files.items() for triple in read(file, lenient=True)}

    def score(self, dataset):
        """Recall and precision in percent, pooled over the samples."""
        ours, theirs = self.ours(dataset), self.theirs(dataset)
        shared = len(ours & theirs)
        return 100 * shared / len(theirs), 100 * shared / len(ours)

"""How a dataset is declared."""

from dataclasses import dataclass

ARTICLES, CATEGORIES, CONTENT = (0,), (14,), (0, 10, 14)


@dataclass(frozen=True)
class Extractor:
    """One pass over the page store, and one job."""

    name: str
    reads_text: bool = True
    knows_templates: bool = True
    """Whether it needs the template redirects and the language's words."""


PAGE = Extractor("page", reads_text=False, knows_templates=False)
LINKS = Extractor("links", knows_templates=False)
TEMPLATES = Extractor("templates")
MAPPINGS = Extractor("mappings")
LEADS = Extractor("abstracts")
CUSTOM = Extractor("custom")
EXTRACTORS = (PAGE, LINKS, TEMPLATES, MAPPINGS, LEADS, CUSTOM)
POSTPROCESS = Extractor("postprocess", reads_text=False, knows_templates=False)


@dataclass(frozen=True)
class Dataset:
    name: str
    extractor: Extractor
    function: str
    """`module:function` under `extractors` or `postprocess`; for a user's own extractor, its file."""
    namespaces: tuple[int, ...]
    classes: tuple[str, ...] = ()
    """The DBpedia framework's extractors that write it."""
    names_other_wikis: bool = False
    sources: tuple[str, ...] = ()
    """The datasets that post-processing makes it from. It rewrites the first."""

    @property
    def mapped(self) -> bool:
        """Whether it needs the ontology and the mappings."""
        return self.function.startswith("mappings:")

    @property
    def module(self) -> str:
        package = "postprocess" if self.sources else "extractors"
        return f"dumpmill.wikipedia.{package}.{self.function.partition(':')[0]}"

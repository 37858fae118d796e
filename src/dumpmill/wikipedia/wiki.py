"""All that an extractor may know beyond the page in front of it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from dumpmill.rdf.terms import literal
from dumpmill.wikipedia import languages
from dumpmill.wikipedia.site import Site
from dumpmill.wikipedia.titles import TEMPLATE, Titles

if TYPE_CHECKING:
    from dumpmill.wikipedia.ontology.kinds import Mappings


class TemplateName(NamedTuple):
    written: str
    """In its normal form, without the namespace."""
    target: str
    """The same, after following redirects."""
    resource: str


class Wiki:
    def __init__(
        self, site: Site, template_redirects: Mapping[str, str] | None = None, mappings: "Mappings | None" = None
    ) -> None:
        self.site = site
        self.template_redirects = template_redirects or {}
        self.mappings = mappings
        self.titles = Titles(site)
        self.template_name = lru_cache(maxsize=1 << 16)(self._template_name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Wiki, (self.site, self.template_redirects, self.mappings)  # each worker fills its own caches

    def words(self, topic: str) -> Mapping[str, Any]:
        return languages.words(self.site.language, topic)

    def text(self, text: str) -> str:
        """A literal in the wiki's language."""
        return literal(text, self.site.tag)

    def _template_name(self, head: str) -> TemplateName | None:
        """What `{{head|…}}` calls. None for a parser function, a parameter, or a page that is no template."""
        title = self.titles.parse(head, TEMPLATE)
        if title is None or title.namespace != TEMPLATE or title.language:
            return None
        if ":" in title.name and title.name not in self.template_redirects:
            return None  # a magic word such as DEFAULTSORT, which every language spells in its own way
        return TemplateName(title.name, self.template_redirects.get(title.name, title.name), title.resource)

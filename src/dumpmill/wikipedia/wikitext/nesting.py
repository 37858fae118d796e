"""The limit on templates within templates.

Each level's arguments repeat the text of the levels below. So depth alone costs nothing, and depth times length does.
"""

from math import isqrt

from dumpmill.wikipedia.wikitext.hidden import cut_page, references_with_templates
from dumpmill.wikipedia.wikitext.templates import parse_templates, walk

MAX_NESTED_LENGTH = 250_000_000
"""Of a page's templates, each with all that it holds: MediaWiki's 2 MiB at its depth of 100, or `{{a|` 9,000 deep."""
TOO_NESTED = (
    "its templates are nested past the limit: "
    f"their lengths add up to more than {MAX_NESTED_LENGTH // 10**6} million characters"
)
ALWAYS_WITHIN = isqrt(8 * MAX_NESTED_LENGTH) - 4
"""No shorter text can be past the limit, since a level takes four braces."""


def is_too_nested(source: bytes, is_template: bool) -> bool:
    """Whether a page's text and references together are. Braces that never close are text, and do not count."""
    if len(source) * (source.count(b"{") // 2) <= MAX_NESTED_LENGTH:
        return False
    cut = cut_page(source.decode(), is_template)
    texts = ["".join(cut.visible), *(text for text, _ in references_with_templates(cut))]
    return sum(map(nested_length, texts)) > MAX_NESTED_LENGTH


def nested_length(text: str) -> int:
    outer = [template for template in parse_templates(text) if template.children]
    return sum(template.end - template.start for template in walk(outer))

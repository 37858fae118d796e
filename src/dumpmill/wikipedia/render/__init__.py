"""Wikitext as a reader sees it, with templates rendered from the descriptions in `languages/*/inline.toml`."""

from dumpmill.wikipedia.render.expansion import UNKNOWN, expand
from dumpmill.wikipedia.render.plain import plain_text

__all__ = ["UNKNOWN", "expand", "plain_text"]

"""The pages of an export of DBpedia's mappings wiki, which holds both the ontology and the mappings."""

from collections.abc import Iterator

from lxml import etree

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.wikipedia.wikitext.hidden import hide


def read_export(location: str, what: str) -> Iterator[tuple[str, str, str]]:
    """Each page's namespace, name and visible wikitext."""
    try:
        root = etree.fromstring(storage.read_bytes(location).lstrip(), etree.XMLParser(resolve_entities=False))
    except OSError as error:
        raise DumpmillError(f"{location}: cannot read {what}: {error.strerror or 'there is no such file'}.") from None
    except etree.XMLSyntaxError as error:
        raise DumpmillError(f"{location}: cannot read {what}, because the XML is damaged: {error.msg}.") from None
    if (name := etree.QName(root).localname) != "mediawiki":
        raise DumpmillError(
            f"{location}: cannot read {what}: the root element on line {root.sourceline} is <{name}>, "
            "where an export of the mappings wiki has <mediawiki>."
        )
    for page in root.iterfind("{*}page"):
        namespace, _, name = page.findtext("{*}title", "").partition(":")
        texts = page.findall("{*}revision/{*}text")
        yield namespace, name, hide(texts[-1].text or "") if texts else ""

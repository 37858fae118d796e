"""Small dumps to test with."""

from xml.sax.saxutils import escape, quoteattr

END = b"</mediawiki>\n"


def header(code="en"):
    return f"""<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Wikipedia</sitename>
    <dbname>{code}wiki</dbname>
    <base>https://{code}.wikipedia.org/wiki/Main_Page</base>
    <case>first-letter</case>
    <namespaces>
      <namespace key="0" case="first-letter" />
      <namespace key="14" case="first-letter">Category</namespace>
      <namespace key="2302" case="case-sensitive">Gadget definition</namespace>
    </namespaces>
  </siteinfo>
""".encode()


def revision(number, text="text", year=2020, model="wikitext"):
    return f"""    <revision>
      <id>{number}</id>
      <timestamp>{year}-01-01T00:00:00Z</timestamp>
      <contributor><username>Someone</username><id>7</id></contributor>
      <model>{model}</model>
      <text xml:space="preserve">{text.replace("&", "&amp;").replace("<", "&lt;")}</text>
    </revision>
"""


def page(number, *revisions, title=None, namespace=0, redirect=None):
    return f"""  <page>
    <title>{escape(title or f"Page {number}")}</title>
    <ns>{namespace}</ns>
    <id>{number}</id>
    {f"<redirect title={quoteattr(redirect)} />" if redirect else ""}
{"".join(revisions or [revision(number)])}  </page>
""".encode()


def dump(*pages, code="en"):
    return header(code) + b"".join(pages) + END


def noise(chance, size):
    return chance.randbytes(size // 2).hex()

"""The running text of an article's lead section."""

import re

from dumpmill.wikipedia.render.expansion import UNKNOWN, expand
from dumpmill.wikipedia.render.formulas import write_formulas
from dumpmill.wikipedia.render.gaps import close_gaps
from dumpmill.wikipedia.render.markup import ADDRESS_START
from dumpmill.wikipedia.render.plain import characters, without_markup
from dumpmill.wikipedia.render.sentences import sentences
from dumpmill.wikipedia.values.patterns import any_of
from dumpmill.wikipedia.wiki import Wiki, per_wiki
from dumpmill.wikipedia.wikitext.hidden import DROPPED, MARK, Hider


def _template(depth: int) -> str:
    """Gives up at a tag in which braces may not pair."""
    inner = f"|{_template(depth - 1)}" if depth else ""
    return (
        rf"\{{\{{(?:[^{{}}<]++{inner}|<!--(?s:.*?)(?:-->|\Z)|<(?!math|nowiki|chem|ce>)|\{{(?!\{{)|\}}(?!\}}))*+\}}\}}"
    )


_HEADING = re.compile(r"\n=[^\n]*=[ \t]*+(?:<!--[^\n]*+)?$", re.M)
_PAGE_NAME = re.compile(r"\{\{(?:FULL|BASE)?PAGENAME\}\}")
_INDENT = rf"[ \t:{MARK}{UNKNOWN}]*+"
_TABLE_EDGE = re.compile(rf"(?P<start>\n{_INDENT}\{{\|)|(?P<end>\n{_INDENT}\|\}}|</table>)")
_BOX_EDGE = re.compile(
    r"<div\b(?P<start>(?=[^<>]*?(?:float|thumb|infobox|hatnote|dablink|noprint|align=\W?right)))?|(?P<end></div>)"
)
_HATNOTE = re.compile(r"\n:++\s*+(?:''(?!')|<(?:small|i|div|span)\b)[^\n]*+")
_LOOSE_MARK = re.compile(
    rf"{MARK}(?<=[ (（\[,;、，]{MARK})(?!(?<=\w {MARK}){MARK}*+ ?[,.](?!\w))"  # a note after a word leaves no hole
    rf"{MARK}*+(?= ?[,;.)\]、，。）](?!\w(?<![\u3000-\uffff])))"
)
_MISSING_WORD = re.compile(
    rf"{UNKNOWN}(?:(?<=[\w—–] {UNKNOWN})|(?<=[$£€]{UNKNOWN}))(?: \w|[,.](?!\w))|{UNKNOWN}[万萬億亿千人名年]"
)
_NAME_LIKE_LIST = re.compile(rf"\n(?:''++|{MARK}|\[\[(?!:)(?:[^\[\]|]*+\|)?)++(?=[*#:;!])")
_BRACKETS = re.compile(r"\([^()]*+\)")
_WORD = re.compile(r"\w")
_NUMBERED_LINK = re.compile(rf"\[{ADDRESS_START}[^\s\[\]]++ *+\]")
_SPACE_BEFORE_STOP = re.compile(r" (?=[,.](?: |\Z))(?<=[\w)\"”] )")
_SPACE_AFTER_WIDE_STOP = re.compile(r" (?<=[。！？；：、，] )")
_ENDS = tuple(".,;:!?。，、；：！？")

_hide = Hider(DROPPED | {"gallery", "imagemap", "includeonly", "indicator", "table", "h2", "h3"})


def lead_text(source: str, title: str, wiki: Wiki) -> str:
    """One line of plain text from a page's source; empty if the lead has no prose."""
    start = match.end() if (match := _preamble(wiki).match(source)) else 0
    if not start and source.startswith("=="):
        return ""
    heading = _HEADING.search(source, start)
    lead = source[start : heading.start() if heading else None]
    text = _expanded(lead, title, wiki)
    if heading and ("{{" in text or lead.rfind("<!--") > lead.rfind("-->")):
        # That heading lies in a template or a comment.
        text = _HEADING.split(_expanded(source[start:], title, wiki), 1)[0]
    text = "\n" + text
    if "{|" in text:
        text = _without_blocks(text, _TABLE_EDGE)
    if "<div" in text:
        text = _without_blocks(text, _BOX_EDGE)
    if "\n:" in text:
        text = _HATNOTE.sub("", text)
    if "//" in text:
        text = _NUMBERED_LINK.sub(MARK, text)
    if MARK in text:
        text = _LOOSE_MARK.sub(UNKNOWN, text)
    text = _NAME_LIKE_LIST.sub("\\g<0>\u2060", text)  # without its markup, '''*NSYNC''' would begin a list
    text = _join_lines(without_markup(text, wiki), wiki)
    text = " ".join(characters(text).split())
    if UNKNOWN in text:
        text = close_gaps(_without_broken_sentences(text, wiki), wiki)
    if " ," in text or " ." in text:
        text = _SPACE_BEFORE_STOP.sub("", text)
    return text if text.isascii() else _SPACE_AFTER_WIDE_STOP.sub("", text)


@per_wiki
def _preamble(wiki: Wiki) -> re.Pattern[str]:
    """Infoboxes and hatnotes on lines of their own are most of a lead, and one match passes over them all.

    It stops at a template that begins the prose: a listed one, or one whose first argument is the name in bold.
    """
    openers = any_of(wiki.words("prose")["openers"])
    prose = rf"\{{\{{(?:(?i:{openers})\s*+\||[^|{{}}\n]*+\| ?''')"
    return re.compile(rf"(?:\s*+(?!{prose})(?:{_template(4)}[ \t]*+|<!--(?s:.*?)-->)++(?=\n(?![a-z(,])))*+")


def _expanded(source: str, title: str, wiki: Wiki) -> str:
    if "<" in source:
        source = _hide(write_formulas(source))
    if "PAGENAME" in source:
        source = _PAGE_NAME.sub(lambda _: title, source)
    return expand(source, wiki, prose=True)


def _without_broken_sentences(text: str, wiki: Wiki) -> str:
    """Leaves out those that lack a word or a number, as in "It has inhabitants". The first always stays."""
    if not _MISSING_WORD.search(text):
        return text
    first, *others = sentences(text, wiki)
    return first + "".join(other for other in others if not _MISSING_WORD.search(_BRACKETS.sub("()", other)))


def _without_blocks(text: str, edges: re.Pattern[str]) -> str:
    """Leaves out each block from a `start` to its `end`. Inside one, every edge but an `end` opens a nested block."""
    kept: list[str] = []
    depth = position = 0
    for edge in edges.finditer(text):
        if depth:
            depth += -1 if edge["end"] else 1
            position = edge.end()
        elif edge["start"] is not None:
            kept.append(text[position : edge.start()])
            depth = 1
    return "\n".join(kept if depth else [*kept, text[position:]])


def _join_lines(text: str, wiki: Wiki) -> str:
    """Lists become enumerations. Rows of a table that a template opened are left out, as are lists before any prose."""
    lines: list[str] = []
    in_list = False
    for raw in text.split("\n"):
        line = raw.strip(f" \t{UNKNOWN}")
        if not line or line[0] in "|!" or line.startswith(("----", "}}")):
            continue
        is_item = line[0] in "*#:;"
        if (is_item and not lines) or not _WORD.search(line):
            continue
        if in_list and not lines[-1].endswith(_ENDS):
            lines[-1] += wiki.words("prose")["between_items" if is_item else "full_stop"]
        in_list = is_item
        lines.append(line.lstrip("*#:; ") if is_item else raw)
    return " ".join(lines)

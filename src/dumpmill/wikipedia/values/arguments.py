"""Where a template's arguments stand in the page."""

from dumpmill.wikipedia.wikitext.templates import Template


def argument_offsets(template: Template) -> dict[str, int]:
    """The offset of each value that is not blank. Searching is quicker than parsing, unless a name repeats."""
    text, position, end = template.text, template.start, template.end
    offsets = {}
    for name, value in template.arguments.items():
        if value:
            at = text.find(value, position if name.isdigit() else text.find(name, position, end) + len(name), end)
            if at < position:
                return {name: offset for name, offset in template.value_offsets().items() if template.arguments[name]}
            offsets[name], position = at, at + len(value)
    return offsets

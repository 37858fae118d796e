"""Where a template's arguments stand in the page."""

from dumpmill.wikipedia.wikitext.templates import Template


def argument_offsets(template: Template) -> dict[str, int]:
    """The offset of each value that is not blank. One that repeats a name is placed with the template."""
    text, position, end = template.text, template.start, template.end
    offsets = {}
    for name, value in template.arguments.items():
        if value:
            at = text.find(value, position if name.isdigit() else text.find(name, position, end) + len(name), end)
            if at < position:
                offsets[name] = template.start
            else:
                offsets[name], position = at, at + len(value)
    return offsets

from snakemake import io as snakemake_io
from snakemake import pathvars as snakemake_pathvars
from snakemake.sourcecache import LocalSourceFile
from snakemake_interface_executor_plugins import utils as command_lines


def keep_literal(*folders):
    """Snakemake would read `{x}` in a folder's name as a wildcard and `<x>` as a path variable, and has no escape."""
    for module, name, opener in ((snakemake_io, "WILDCARD_REGEX", "{"), (snakemake_pathvars, "PATHVAR_REGEX", "<")):
        places = [(folder, place) for folder in folders for place, letter in enumerate(folder) if letter == opener]
        guards = [f"(?!(?<=^{re.escape(folder[:place])}){re.escape(folder[place:])})" for folder, place in places]
        pattern = getattr(module, name)
        setattr(module, name, re.compile("".join(guards) + pattern.pattern, pattern.flags))


def keep_sources_literal(folder):
    """It also fills wildcards into the whole path of a rule's conda environment."""
    if "{" in folder or "}" in folder:
        fill = LocalSourceFile.format
        LocalSourceFile.format = lambda file, **values: file if str(file).startswith(folder) else fill(file, **values)


def quote_for_the_shell():
    """The command of a submitted job has its paths quoted by `repr`, whose quotes are not the shell's."""
    format_value = command_lines.format_cli_value

    def quoted(value, quote=False, base64_encode=False):
        if isinstance(value, str) and quote and not (base64_encode or command_lines.is_quoted(value)):
            return shlex.quote(str(value))
        return format_value(value, quote, base64_encode)

    command_lines.format_cli_value = quoted

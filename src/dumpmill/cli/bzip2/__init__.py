"""`dumpmill bzip2`, which stands in for `bzip2`. It reads its own options, because Typer is too slow to import."""

import gc
import getopt
import os
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO

from dumpmill.cli.bzip2 import files
from dumpmill.cli.bzip2.coder import Coder
from dumpmill.cli.bzip2.options import HELP, Options
from dumpmill.errors import BadInput, DumpmillError

_PROBLEM, _DAMAGE = 1, 2


def main(arguments: list[str]) -> int:
    _fill_closed_descriptors()
    try:
        options = Options(arguments)
    except getopt.GetoptError as error:
        _say(f"{error}; dumpmill bzip2 --help lists the options.")
        return _PROBLEM
    if options.help:
        print(HELP)
        return 0
    if options.version:
        from dumpmill.cli.usage import explain

        return explain("--version", {})
    _stop_on_signals()
    try:
        with closing(Coder(options)) as coder, _take_stdout() as stdout:
            return max([_attempt(name, options, coder, stdout) for name in options.files])
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)  # tar forgives this death, but no exit status
        return _PROBLEM
    except OSError:
        return _PROBLEM  # closing has repeated the failed write that was reported
    except KeyboardInterrupt:
        _say("interrupted; the file in hand is left as it was.")
        return _PROBLEM
    finally:
        gc.freeze()  # or leaving would search all that was imported for cycles


def _attempt(name: str, options: Options, coder: Coder, stdout: IO[bytes]) -> int:
    try:
        _convert(name, options, coder, stdout)
    except BrokenPipeError:
        raise
    except OSError as error:
        _say(f"{error.filename2 or error.filename or name}: {error.strerror or str(error).rstrip('.')}.")
        return _PROBLEM
    except DumpmillError as error:
        _say(str(error))
        return _DAMAGE if isinstance(error, BadInput) else _PROBLEM
    return 0


def _convert(name: str, options: Options, coder: Coder, stdout: IO[bytes]) -> None:
    title = "(stdin)" if name == "-" else name
    target = _target(name, options)
    if target and not options.force:
        files.check_replaceable(name, target)
    if stdout.isatty() if options.action == "z" and not target else name == "-" and os.isatty(0):
        raise DumpmillError("compressed data is neither written to a terminal nor read from one; --help says more.")

    def trailing(offset: int) -> None:
        _warn(options, f"{title}: ignored the trailing garbage from byte {offset:,} on.")

    written = 0
    with (
        files.naming(target or "(stdout)"),
        os.fdopen(0, "rb", closefd=False) if name == "-" else Path(name).open("rb") as source,
        ExitStack() as stack,
    ):
        status = os.fstat(source.fileno())
        output = stack.enter_context(files.successor(status, Path(target), options.force)) if target else stdout
        for data in coder.convert(source, title, trailing):
            written += len(data) if options.action == "t" else output.write(data)
        output.flush()
    if target and not options.keep:
        files.remove_input(name, status)
    if options.verbose:
        outcome = {"z": _savings(coder.read_bytes, written), "d": "done", "t": "ok"}[options.action]
        print(f"  {title}: {outcome}", file=sys.stderr)


def _target(name: str, options: Options) -> str | None:
    """The file that takes the input's place, if any does."""
    if options.action == "z" and (suffix := files.compressed_suffix(name)):
        raise DumpmillError(f"{name}: it already has the suffix {suffix}.")
    if name == "-" or options.to_stdout or options.action == "t":
        return None
    if options.action == "z":
        return f"{name}.bz2"
    if not (original := files.original_name(name)) and Path(name).is_file():
        _warn(options, f"{name}: cannot guess the original name, and will use {name}.out.")
    return original or f"{name}.out"


def _savings(before: int, after: int) -> str:
    if not before:
        return " no data compressed."
    share = after / before
    return f"{1 / share:6.3f}:1, {8 * share:6.3f} bits/byte, {100 - 100 * share:5.2f}% saved, {before} in, {after} out."


def _fill_closed_descriptors() -> None:
    """Or the next file to be opened would take their place. Reading and writing data still fail, as they should."""
    for descriptor, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, os.O_RDONLY if descriptor == 1 else os.O_WRONLY), True)
    sys.stderr = sys.stderr or os.fdopen(2, "w", errors="backslashreplace")


def _take_stdout() -> IO[bytes]:
    """Keep standard output for the data. Whatever Spark's JVM prints goes to standard error."""
    stdout = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return stdout


def _stop_on_signals() -> None:
    """Treat them like Ctrl-C, so that the draft is removed. Workers just end."""
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    os.register_at_fork(after_in_child=lambda: [signal.signal(number, signal.SIG_DFL) for number in numbers])


def _warn(options: Options, sentence: str) -> None:
    if not options.quiet:
        _say(sentence)


def _say(sentence: str) -> None:
    print(f"dumpmill bzip2: {sentence}", file=sys.stderr)

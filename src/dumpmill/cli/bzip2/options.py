"""The command line of `bzip2`, and dumpmill's additions to it."""

import getopt
import os

from dumpmill.cores import available_cores

HELP = """\
Usage: dumpmill bzip2 [OPTIONS] [FILES]

Compress to the very bytes that bzip2 writes, or decompress, on all cores or on a Spark cluster.
Each file is replaced by its result. With no file, or with -, standard input goes to standard output.

Options:
  -z, --compress     Compress, which is the default.
  -d, --decompress   Decompress.
  -t, --test         Check every checksum, and write nothing.
  -c, --stdout       Write to standard output, and keep the input.
  -k, --keep         Keep the input.
  -f, --force        Overwrite, accept links, and let -d pass on what is not bzip2.
  -q, --quiet        Give no warnings.
  -v, --verbose      Report on each file.
  -1 ... -9          Use blocks of 100 to 900 kB. --fast is -1; --best is -9, the default.
  -s, --small        Use blocks of 200 kB at most.
  --cores N          Use so many cores. The default is all.
  --engine NAME      local or spark. The default is spark once --master is given.
  --master URL       The Spark master. Without it, Spark runs on this machine.
  --conf KEY=VALUE   Set a Spark property.
  -V, --version      Show the version.
  -h, --help         Show this text.

The exit status is 1 after a problem with a file or an option, and 2 after damaged input.

Examples:
  dumpmill bzip2 --keep labels.nt
  dumpmill bzip2 -dc enwiki.xml.bz2 | head"""

_LETTERS = {
    "compress": "z",
    "decompress": "d",
    "test": "t",
    "stdout": "c",
    "keep": "k",
    "force": "f",
    "quiet": "q",
    "verbose": "v",
    "small": "s",
    "fast": "1",
    "best": "9",
    "version": "V",
    "license": "L",
    "help": "h",
}
_WITHOUT_EFFECT = ("repetitive-fast", "repetitive-best", "exponential")  # on what bzip2 writes


class Options:
    """Raises `getopt.GetoptError` for what makes no sense."""

    def __init__(self, arguments: list[str]) -> None:
        presets = f"{os.environ.get('BZIP2', '')} {os.environ.get('BZIP', '')}".split()
        letters = "".join(_LETTERS.values()) + "2345678"
        pairs, files = getopt.gnu_getopt(
            presets + arguments, letters, [*_LETTERS, *_WITHOUT_EFFECT, "cores=", "engine=", "master=", "conf="]
        )
        flags = [_LETTERS.get(name[2:], name[1:]) for name, _ in pairs]
        values = dict(pairs)
        self.files = files or ["-"]
        self.action = next((flag for flag in reversed(flags) if flag in ("z", "d", "t")), "z")
        self.to_stdout, self.keep, self.force, self.quiet, self.verbose = (flag in flags for flag in "ckfqv")
        self.help, self.version = "h" in flags, "V" in flags or "L" in flags
        level = next((int(flag) for flag in reversed(flags) if flag.isdigit()), 9)
        self.level = min(level, 2) if "s" in flags else level
        self.master = values.get("--master")
        engine = values.get("--engine", "spark" if self.master else "local")
        self.on_spark = engine == "spark"
        properties = [value.partition("=") for name, value in pairs if name == "--conf"]
        self.conf = {key: value for key, _, value in properties}
        cores = values.get("--cores", str(available_cores()))
        self.cores = int(cores) if cores.isdecimal() else 0
        for is_wrong, problem in (
            (self.action == "t" and self.to_stdout, "-c and -t cannot be used together"),
            (engine not in ("local", "spark"), f"--engine should be local or spark, but is {engine}"),
            (not self.on_spark and (self.master or self.conf), "--master and --conf need --engine spark"),
            (not all(equals for _, equals, _ in properties), "--conf takes KEY=VALUE"),
            (self.cores < 1, f"--cores should be a number from 1 on, but is {cores}"),
        ):
            if is_wrong:
                raise getopt.GetoptError(problem)

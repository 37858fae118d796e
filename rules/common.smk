import atexit
import gc
import os
import re
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

from dumpmill.config import validate
from dumpmill.config.reading import read_file
from dumpmill.engine.briefing import brief
from dumpmill.engine.outcomes import cause_of
from dumpmill.engine.stores import check_stores
from dumpmill.errors import DumpmillError
from dumpmill.terminal import visible


include: "functions/paths.smk"


WORKFLOW_FOLDER = os.path.dirname(str(workflow.current_basedir))

# Snakemake's imports hold no garbage, and searching them for some takes 0.3 s at the exit alone.
gc.freeze()
atexit.register(gc.freeze)

# Snakemake puts this path into shell commands unquoted, which fails where it holds a space.
if Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

# For envs/dumpmill.post-deploy.sh, which Snakemake runs from a copy.
os.environ.update(DUMPMILL_WORKFLOW=WORKFLOW_FOLDER)


@contextmanager
def plain_errors():
    try:
        yield
    except (DumpmillError, OSError) as error:
        sys.exit(visible(cause_of(error)))


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "$^"


def slice_names(count):
    return [f"{number}of{count}" for number in range(1, count + 1)]


if not config:
    sys.exit("There is no configuration here; name one with --configfile, or write one with dumpmill init.")

with plain_errors():
    if workflow.is_main_process and workflow.modifier.is_main_snakefile():
        for file in workflow.configfiles:
            read_file(Path(file))  # Snakemake has read it, but lets a key that is there twice pass
    settings = validate(config)
    if workflow.is_main_process:
        check_stores(settings.model_dump(exclude={"spark"}))

BRIEFING = brief(settings)

keep_literal(settings.results, settings.work, WORKFLOW_FOLDER)
keep_sources_literal(WORKFLOW_FOLDER)
quote_for_the_shell()


pathvars:
    results=settings.results,
    work=settings.local_work,
    logs=f"{settings.local_work}/logs",
    benchmarks=f"{settings.local_work}/benchmarks",


wildcard_constraints:
    slice=r"\d+of\d+",

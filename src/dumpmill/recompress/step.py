"""The step that recompresses one file."""

import logging
from pathlib import Path

from dumpmill import storage
from dumpmill.compression import spans
from dumpmill.compression.bzip2.encoding import compress
from dumpmill.compression.content import read_content
from dumpmill.engine import Engine
from dumpmill.engine.progress import megabytes

log = logging.getLogger(__name__)


def recompress(engine: Engine, location: str, level: int, target: Path) -> None:
    """Damage always stops it, since a copy with a gap would pass for the whole."""
    source = spans.identify(location)
    with storage.publish(target) as draft, draft.open("wb") as file:
        file.writelines(compress(read_content(source, engine), engine, level))
    log.info("%s became %s in %s", megabytes(source.size), megabytes(target.stat().st_size), target)

"""Makes each Python process of a run report, through a named pipe, the files that it is about to change."""

import os
import sys
from contextlib import suppress

PIPE = os.environ["WATCHED_PIPE"]
PLACE_OF_PATH = {"open": 0, "os.remove": 0, "os.rename": 1, "os.link": 1}


def report(event, arguments):
    if event in PLACE_OF_PATH and (event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        with suppress(OSError):  # nobody listens any more
            os.write(pipe, f"{os.getpid()} {arguments[PLACE_OF_PATH[event]]}\n".encode())


pipe = os.open(PIPE, os.O_WRONLY | os.O_NONBLOCK)
sys.addaudithook(report)

import tempfile
from contextlib import contextmanager


@contextmanager
def scratch_file(data):
    """The path of a file that holds the bytes."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        yield file.name

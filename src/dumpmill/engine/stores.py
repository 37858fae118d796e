"""Checks that the object stores of a configuration can be reached, before anything is planned with them."""

import re
from collections.abc import Iterator

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.web.addresses import without_secrets

# The store's root, and the rest of the URL up to a glob.
_URL = re.compile(r"((?:s3a?|gc?s|(?:web)?hdfs)://[^/]*)[^*?\[]*")


def check_stores(given: object) -> None:
    """A store that fails later would make its files look changed, and their finished work would be thrown away."""
    for root, location in {found[1]: found[0] for found in map(_URL.match, strings_in(given)) if found}.items():
        try:
            system, path = storage.filesystem(location)
            system.info(path)
        except FileNotFoundError:
            pass  # a folder still to be made, or an input that its own job reports
        except Exception as error:  # each client has a family of its own
            cause = without_secrets(str(error)).partition("\n")[0].rstrip(".")
            raise DumpmillError(f"Cannot use {root}: {cause}; docs/clusters.md says what each store needs.") from None


def strings_in(value: object) -> Iterator[str]:
    """Of a configuration, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)

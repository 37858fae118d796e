"""Where a language's jobs find their inputs, whether the user has them or they are downloaded.

What a download brings is not known when a run is planned. So a language has its inputs twice: as the configuration
names them, which tells Snakemake what to run, and as they have `arrived`, which is what the jobs work from.
"""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from dumpmill import fingerprint, storage
from dumpmill.config import Config
from dumpmill.config.wikipedia import Wikipedia
from dumpmill.download.published import Published
from dumpmill.download.urls import UrlCopy
from dumpmill.wikipedia import sites
from dumpmill.wikipedia.sources import places
from dumpmill.wikipedia.sources.listing import Listing


class Input(NamedTuple):
    location: str
    stamp: object
    """Changes when the content does."""
    size: int | None = None
    copy: UrlCopy | None = None
    """What has to be downloaded first."""


class Inputs:
    def __init__(self, config: Config, section: Wikipedia, code: str, arrived: bool = False) -> None:
        self._config = config
        self._section = section
        self._code = code
        self._arrived = arrived
        self.from_mirrors = code not in section.dumps
        self.streams = self.from_mirrors and config.download.stream

    @cached_property
    def listing(self) -> Listing | None:
        saved = self._arrived and self.from_mirrors and _summary(places.listing_manifest(self._config, self._code))
        return Listing.from_json(saved) if saved else None

    @cached_property
    def dumps(self) -> list[Input]:
        if self.listing:
            return [self._published(file, self.listing) for file in self.listing.dumps]
        if self.from_mirrors:
            return [Input(places.downloads_folder(self._config, self._code), self._section.date)]
        files = dict.fromkeys(file for pattern in self._section.dumps[self._code] for file in storage.expand(pattern))
        return [_in_place(file) if self._config.download.stream else self._given(file) for file in files]

    @cached_property
    def siteinfo(self) -> Input | None:
        if location := self._section.siteinfo.get(self._code):
            return self._given(location)
        file = self.listing and self.listing.siteinfo
        return Input(places.siteinfo_location(self._config, self._code), file) if file else None

    @cached_property
    def page_props(self) -> Input | None:
        if location := self._section.page_props.get(self._code):
            return self._given(location)
        listing = self.listing
        return self._published(listing.page_props, listing) if listing and listing.page_props else None

    @cached_property
    def ontology(self) -> Input:
        return _of_dbpedia(self._config, self._section.ontology, self._arrived)

    @cached_property
    def mappings(self) -> Input:
        folder = self._section.mappings.rstrip("/")
        location = f"{folder}/Mapping_{sites.resolve(self._code) or self._code}.xml"
        return _of_dbpedia(self._config, location, self._arrived, witness=f"{folder}/Mapping_en.xml")

    @cached_property
    def urls_in_place(self) -> list[str]:
        """The dumps that `split` reads from the web with a connection per worker."""
        return [] if self.from_mirrors else [dump.location for dump in self.dumps if storage.is_http(dump.location)]

    @property
    def copies_for_split(self) -> list[UrlCopy]:
        return [each.copy for each in (*self.dumps, self.siteinfo) if each and each.copy]

    def _published(self, file: Published, listing: Listing) -> Input:
        return Input(f"{places.downloads_folder(self._config, self._code)}/{listing.date}/{file.name}", file, file.size)

    def _given(self, location: str) -> Input:
        if not storage.is_http(location):
            return _in_place(location)
        roots = (f"{root}/downloads" for root in (self._config.work, self._config.local_work))
        return _copied(UrlCopy(location, *roots), self._arrived)


def _of_dbpedia(config: Config, location: str, arrived: bool, witness: str | None = None) -> Input:
    """These change from day to day, so they are kept with the results: a language added later gets the same."""
    root = f"{config.state}/dbpedia"
    return (
        _copied(UrlCopy(location, root, root, witness), arrived) if storage.is_http(location) else _in_place(location)
    )


def _copied(copy: UrlCopy, arrived: bool) -> Input:
    saved = _summary(copy.manifest) if arrived else {}
    return Input(copy.location, (copy.key, saved.get("sha256")), saved.get("size"), copy)


def _in_place(location: str) -> Input:
    stamp = fingerprint.of_input(location)
    return Input(location, stamp, stamp[1] if len(stamp) > 1 else None)


def _summary(manifest: str) -> dict[str, Any]:
    with suppress(FileNotFoundError):
        return dict(json.loads(Path(manifest).read_bytes())["summary"])
    return {}

"""The dump site, as the configured mirrors present it."""

import logging
import re
from collections.abc import Iterator

from dumpmill.config.download import Download, SiteDataset
from dumpmill.download.checksums import Checksum
from dumpmill.download.files import measure
from dumpmill.download.mirrors import Copies, Mirror, in_turn
from dumpmill.download.published import Published
from dumpmill.download.transfer import unavailable
from dumpmill.web import client
from dumpmill.web.failures import Forbidden, Missing, NetworkError

log = logging.getLogger(__name__)

_DATED_LINK = re.compile(r"""href=["']?(?:[^"'>]*/)?([0-9]{4})-?([0-9]{2})-?([0-9]{2})/?["'>]""")


class DumpSite:
    def __init__(self, settings: Download, connections: int = 1) -> None:
        """`connections` is this job's share of each mirror's."""
        self._mirrors = [(urls, Mirror(connections, settings.contact)) for urls in dict.fromkeys(settings.mirrors)]
        self._answered: set[Mirror] = set()

    def copies(self, dataset: SiteDataset, path: str) -> Copies:
        return {f"{base}/{path}": mirror for urls, mirror in self._mirrors if (base := urls.base(dataset))}

    def read(self, dataset: SiteDataset, path: str) -> str | None:
        """A status file or a list of checksums. None if there is no such file."""
        return next(self._answers(dataset, path, may_be_html=False), None)

    def dates(self, dataset: SiteDataset, folder: str) -> set[str]:
        """The dated folders in a listing, as YYYYMMDD."""
        return {"".join(date) for listing in self._answers(dataset, folder) for date in _DATED_LINK.findall(listing)}

    def forget_faults(self) -> None:
        for _, mirror in self._mirrors:
            mirror.fault = None

    def describe(self, dataset: SiteDataset, path: str, checksum: Checksum) -> Published:
        """For a file whose size is not published beside its checksum."""
        return Published(dataset, path, measure(self.copies(dataset, path))[0], checksum)

    def _answers(self, dataset: SiteDataset, path: str, may_be_html: bool = True) -> Iterator[str]:
        """The first mirror's word is final. If it is down, all others are heard, since any one of them may lag."""
        copies = self.copies(dataset, path)
        first = next(iter(copies.values()), None)
        for url, mirror, has_next in in_turn(copies):
            try:
                text = client.get(url, mirror.contact, hasty=has_next).decode(errors="replace")
                if text.lstrip().startswith("<") and not may_be_html:
                    raise NetworkError(url, "the server sends a web page in its place")
            except NetworkError as error:
                if not (isinstance(error, Missing) or (isinstance(error, Forbidden) and mirror in self._answered)):
                    mirror.fault = error
                    if has_next and mirror is first:
                        log.warning("%s The other mirrors are trusted for dates and checksums instead.", error)
            else:
                self._answered.add(mirror)
                yield text
            if mirror is first and not mirror.fault:
                return
        faults = [mirror.fault for mirror in copies.values() if mirror.fault]
        if copies and len(faults) == len(copies):
            raise unavailable(faults)

"""The dump site, as the configured mirrors present it."""

import logging
import re

from dumpmill.config.download import Download, SiteDataset
from dumpmill.download.checksums import Checksum
from dumpmill.download.files import measure
from dumpmill.download.mirrors import Copies, Mirror, in_turn
from dumpmill.download.published import Published
from dumpmill.download.transfer import unavailable
from dumpmill.web import client
from dumpmill.web.failures import Forbidden, Missing, NetworkError

log = logging.getLogger(__name__)


class DumpSite:
    def __init__(self, settings: Download, connections: int = 1) -> None:
        """`connections` is this job's share of each mirror's."""
        self._mirrors = [(urls, Mirror(connections, settings.contact)) for urls in dict.fromkeys(settings.mirrors)]
        self._answered: set[Mirror] = set()

    def copies(self, dataset: SiteDataset, path: str) -> Copies:
        return {f"{base}/{path}": mirror for urls, mirror in self._mirrors if (base := urls.base(dataset))}

    def read(self, dataset: SiteDataset, path: str) -> str | None:
        """A listing or a list of checksums, from the first mirror that answers. None if it has no such file."""
        copies = self.copies(dataset, path)
        for url, mirror, has_next in in_turn(copies):
            try:
                text = client.get(url, mirror.contact, hasty=has_next).decode(errors="replace")
            except NetworkError as error:
                if isinstance(error, Missing) or (isinstance(error, Forbidden) and mirror in self._answered):
                    return None
                mirror.fault = error
                if has_next:
                    log.warning("%s The next mirror is trusted for dates and checksums instead.", error)
            else:
                self._answered.add(mirror)
                return text
        if copies:
            raise unavailable([mirror.fault for mirror in copies.values() if mirror.fault])
        return None

    def dates(self, dataset: SiteDataset, folder: str) -> set[str]:
        """The dated folders in a listing, as YYYYMMDD."""
        found = re.findall(
            r"""href=["']?(?:[^"'>]*/)?(\d{4})-?(\d\d)-?(\d\d)/?["'>]""", self.read(dataset, folder) or ""
        )
        return {"".join(date) for date in found}

    def describe(self, dataset: SiteDataset, path: str, checksum: Checksum) -> Published:
        """For a file whose size is not published beside its checksum."""
        return Published(dataset, path, measure(self.copies(dataset, path))[0], checksum)

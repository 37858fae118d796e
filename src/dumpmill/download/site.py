"""The dump site, as the configured mirrors present it."""

import logging
import re

from dumpmill.config.download import Download, SiteDataset
from dumpmill.download.checksums import Checksum
from dumpmill.download.files import measure
from dumpmill.download.mirrors import Copies, Mirror
from dumpmill.download.published import Published
from dumpmill.download.transfer import unavailable
from dumpmill.web import client
from dumpmill.web.failures import Missing, NetworkError

log = logging.getLogger(__name__)


class DumpSite:
    def __init__(self, settings: Download, connections: int = 1) -> None:
        """`connections` is this job's share of each mirror's."""
        self._mirrors = [(urls, Mirror(connections, settings.contact)) for urls in dict.fromkeys(settings.mirrors)]

    def copies(self, dataset: SiteDataset, path: str) -> Copies:
        return {f"{base}/{path}": mirror for urls, mirror in self._mirrors if (base := urls.base(dataset))}

    def read(self, dataset: SiteDataset, path: str) -> str | None:
        """A listing or a list of checksums, from the first mirror that answers. None if it has no such file."""
        copies = self.copies(dataset, path)
        for url, mirror in copies.items():
            if not mirror.fault:
                try:
                    return client.get(url, mirror.contact).decode(errors="replace")
                except Missing:
                    return None
                except NetworkError as error:
                    mirror.fault = error
                    if not all(each.fault for each in copies.values()):
                        log.warning("%s The next mirror is trusted for dates and checksums instead.", error)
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

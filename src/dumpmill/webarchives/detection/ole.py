"""Telling OLE2 files apart by the names at the top of their directory."""

import io
import re
import struct
from typing import IO, Any

import olefile

OLE = "application/x-tika-msoffice"

_COMP_OBJ = "\x01compobj"
_EMBEDDED = "application/x-tika-msoffice-embedded; format="
_WORKS = "application/vnd.ms-works"
_GRAPH = "application/vnd.ms-graph"
_MOST_ENTRIES, _ENTRY_BYTES = 100_000, 128
_HEADER = struct.Struct("<30xH12xI24xI")
_PROGRAMS = {
    b"MSGraph.Chart": _GRAPH,
    b"StarDraw": "application/vnd.stardivision.draw",
    b"StarImpress": "application/vnd.stardivision.impress",
    b"Quill96": _WORKS,
}
# The first type whose names are all there.
_OFFICE = [
    ({"swdoccontentmgr", "swdocmgrtempstorage"}, "application/sldworks"),
    ({"starcalcdocument"}, "application/vnd.stardivision.calc"),
    ({"starwriterdocument"}, "application/vnd.stardivision.writer"),
    ({"wksssworkbook"}, "application/x-tika-msworks-spreadsheet"),
    ({"book"}, "application/vnd.ms-excel"),
    ({"worddocument"}, "application/msword"),
    ({"quill"}, "application/x-mspublisher"),
    ({"powerpoint document"}, "application/vnd.ms-powerpoint"),
    ({"visiodocument"}, "application/vnd.visio"),
    ({"\x01ole10native"}, f"{_EMBEDDED}ole10_native"),
    ({"matost"}, _WORKS),
    ({"contents", "spelling"}, _WORKS),
    ({"equation native"}, "application/vnd.ms-equation"),
    ({"\x03ocxname"}, OLE),
    ({"contents", "\x03objinfo"}, f"{_EMBEDDED}comp_obj"),
]
_OTHERS = [
    ({"layer"}, "application/x-esri-layer"),
    ({"dgn~mf", "dgn~s", "dgn~h"}, "image/vnd.dgn; version=8"),
    ({"\x05hwpsummaryinformation"}, "application/x-hwp-v5"),
    ({"perfectoffice_main", "slideshow"}, "application/x-corelpresentations"),
    ({"perfectoffice_main", "perfectoffice_objects"}, "application/x-quattro-pro; version=7-8"),
    ({"nativecontent_main"}, "application/x-quattro-pro; version=9"),
]


class _Modest(olefile.OleFileIO):  # type: ignore[misc]  # olefile has no types
    """Refuses a directory that is too large to hold."""

    def loaddirectory(self, sector: int) -> None:
        sectors, following = 0, sector
        while following < len(self.fat) and sectors < len(self.fat):  # a chain may be a loop
            sectors, following = sectors + 1, self.fat[following]
            if sectors * self.sectorsize > _MOST_ENTRIES * _ENTRY_BYTES:
                raise OverflowError
        super().loaddirectory(sector)


def ole_type(file: IO[bytes]) -> str:
    try:
        shift, fat_sectors, index_sectors = _HEADER.unpack(file.read(_HEADER.size))
        size = file.seek(0, io.SEEK_END)
        # olefile would build an allocation table as large as the header claims.
        if shift not in (9, 12) or max(fat_sectors, index_sectors) > 16 + (size >> (2 * shift - 3)):
            return OLE
        return _by_names(_Modest(file))
    except Exception:  # olefile has no error of its own for a malformed file
        return OLE


def _by_names(ole: Any) -> str:
    names = set(ole.root.kids_dict)
    if {"encryptedpackage", "encryptioninfo"} <= names:
        return "application/x-tika-ooxml-protected"
    if "\x06dataspaces" in names:
        everywhere = {entry.name.lower() for entry in ole.direntries if entry}
        if "\tdrmdataspace" in everywhere or ("encryptedpackage" in names and "drmencrypteddataspace" in everywhere):
            return "application/x-tika-ole-drm-encrypted"
    if "workbook" in names:
        return _GRAPH if _program(ole) == _GRAPH else "application/vnd.ms-excel"
    if "stardrawdocument3" in names:
        return _program(ole)
    if mime := _first(_OFFICE, names):
        return mime
    if {"contents", _COMP_OBJ} <= names:
        return _WORKS if _program(ole) == _WORKS else f"{_EMBEDDED}comp_obj"
    has_properties = _COMP_OBJ in names and names & {"props", "props9", "props12"}
    if has_properties and any(re.fullmatch(r"\s{3}\d+", name) for name in names):
        return "application/vnd.ms-project"
    if any(name.startswith("__substg1.0_") for name in names):
        return "application/vnd.ms-outlook"
    return _first(_OTHERS, names) or OLE


def _first(table: list[tuple[set[str], str]], names: set[str]) -> str | None:
    return next((mime for needed, mime in table if needed <= names), None)


def _program(ole: Any) -> str:
    """By the name of the program that wrote the file."""
    if not ole.exists(_COMP_OBJ) or ole.get_size(_COMP_OBJ) > 1 << 16 or ole.root.size > 1 << 24:
        return OLE
    content = ole.openstream(_COMP_OBJ).read()
    return next((mime for name, mime in _PROGRAMS.items() if name in content), OLE)

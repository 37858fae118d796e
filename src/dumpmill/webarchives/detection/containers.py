"""What Tika sees beyond its registry, inside zip, OLE2, Ogg and the like. Such an answer outranks a magic's."""

import io
import plistlib
import re
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from isal import isal_zlib

from dumpmill.compression.gzip import GzipError
from dumpmill.webarchives.detection.ole import ole_type
from dumpmill.webarchives.detection.zips import zip_type

SPOOLED_BYTES = 128 << 20
"""How much of a payload is looked into."""

_HELD_BYTES = 8 << 20
_PLIST_BYTES = 8 << 20
_TAR_HEADER = re.compile(rb".{100}[0-7 \0]{48}([0-7 \0]{8})", re.DOTALL)
_OGG_PAGE = struct.Struct("<4sxB20xB")
_OGG_CODECS = {
    b"\x01vorbis": "audio/vorbis",
    b"OpusHead": "audio/opus",
    b"Speex   ": "audio/speex",
    b"PCM     ": "audio/x-oggpcm",
    b"\x7fFLAC": "audio/x-oggflac",
    b"\x80theora": "video/theora",
    b"\x80daala": "video/daala",
    b"BBCD": "video/x-dirac",
    b"\x01video": "video/x-ogm",
    b"video": "video/x-ogm",
    b"UVS ": "video/x-ogguvs",
    b"\x01YUV": "video/x-oggyuv",
    b"\x01GBP": "video/x-oggrgb",
    b"\x80kate": "application/kate",
    b"fishead\0": "",
    b"Annodex\0": "",
    b"CMML\0": "",
}
_PLISTS = {
    "application/x-bplist-memgraph": {"nodes", "edges", "graphEncodingVersion"},
    "application/x-bplist-webarchive": {"WebMainResource"},
    "application/x-bplist-itunes": {"Playlists", "Tracks", "Music Folder"},
}

Look = Callable[[bytes, Iterator[bytes] | None], str | None]


def detect(head: bytes, rest: Iterator[bytes] | None) -> str | None:
    if found := _SIGNATURE.match(head):
        answer = _ANSWERS[(found.lastindex or 0) - 1]
        return answer if isinstance(answer, str) else answer(head, rest)
    return "application/x-tar" if len(head) >= 512 and _is_tar(head) else None


@contextmanager
def spooled(head: bytes, rest: Iterator[bytes] | None) -> Iterator[IO[bytes]]:
    """A payload as a file, up to the limit."""
    if rest is None:
        yield io.BytesIO(head)
        return
    with tempfile.SpooledTemporaryFile(_HELD_BYTES) as file:
        file.write(head)
        while file.tell() < SPOOLED_BYTES and (piece := next(rest, None)) is not None:
            file.write(piece)
        file.seek(0)
        yield file


def _whole(look: Callable[[IO[bytes]], str]) -> Look:
    def answer(head: bytes, rest: Iterator[bytes] | None) -> str:
        with spooled(head, rest) as file:
            return look(file)

    return answer


def _is_tar(head: bytes) -> bool:
    """The oldest kind has no signature, only a checksum."""
    if head.startswith((b"ustar\x0000", b"ustar  \0", b"ustar\0\0\0"), 257):
        return True
    header = _TAR_HEADER.match(head)
    digits = header[1].strip(b" \0") if header else b""
    return digits.isdigit() and int(digits, 8) == sum(head[:148]) + 8 * ord(" ") + sum(head[156:512])


def _gzip(head: bytes, rest: object) -> str:
    with suppress(GzipError):
        content = isal_zlib.decompressobj(31).decompress(head[:1024], 16)
        if content.startswith((b"WARC/", b"filedesc://")):
            return "application/warc+gz" if content.startswith(b"W") else "application/arc+gz"
    return "application/gzip"


def _matroska(head: bytes, rest: object) -> str | None:
    found = re.search(rb"webm|matr", head[4:63])
    return found and ("video/webm" if found[0] == b"webm" else "application/x-matroska")


def _ogg(head: bytes, rest: object) -> str:
    """By the streams, all of whose first pages come before any other."""
    streams, at = [], 0
    while len(head) >= at + _OGG_PAGE.size:
        capture, flags, segments = _OGG_PAGE.unpack_from(head, at)
        if capture != b"OggS" or not flags & 2:
            break
        packet = at + _OGG_PAGE.size + segments
        streams.append(next((mime for start, mime in _OGG_CODECS.items() if head.startswith(start, packet)), "?"))
        at = packet + sum(head[packet - segments : packet])
    for kind in ("video/", "audio/", "application/"):
        if codecs := {mime for mime in streams if mime.startswith(kind)}:
            return codecs.pop() if len(codecs) == 1 else f"{kind}ogg"
    return "application/ogg"


def _plist(file: IO[bytes]) -> str:
    with suppress(ValueError, RecursionError):
        root = plistlib.loads(file.read(_PLIST_BYTES), fmt=plistlib.FMT_BINARY)
        for mime, keys in _PLISTS.items():
            if isinstance(root, dict) and keys <= root.keys():
                return mime
    return "application/x-bplist"


_SIGNATURES: dict[bytes, str | Look] = {
    rb"PK(?:\x03\x04|\x05\x06)": _whole(zip_type),
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": _whole(ole_type),
    rb"bplist": _whole(_plist),
    rb"OggS": _ogg,
    rb"\x1a\x45\xdf\xa3": _matroska,
    rb"\x1f\x8b": _gzip,
    rb"MM\0[*+]|II\*\0": "image/tiff",
    rb"!<arch>\n": "application/x-archive",
    rb"\x71\xc7|\xc7\x71|07070[127]": "application/x-cpio",
    rb"\x60\xea": "application/x-arj",
    rb"7z\xbc\xaf\x27\x1c": "application/x-7z-compressed",
    rb"BZh": "application/x-bzip2",
    rb"\xca\xfe\xd0\x0d": "application/x-java-pack200",
    rb"\xff\x06\0\0sNaPpY": "application/x-snappy",
    rb"\x1f\x9d": "application/x-compress",
    rb"x[\x01\x5e\x9c\xda]..": "application/zlib",
    rb"\xfd7zXZ\0": "application/x-xz",
    rb"\x5d\0\0": "application/x-lzma",
    rb"\x04\x22\x4d\x18": "application/x-lz4",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": "application/zstd",
    rb".{24}\x6c\xea\0\0": "application/x-tika-unix-dump",
}
# The group that tells them apart comes last, so that `re` passes over each choice by its first byte.
_SIGNATURE = re.compile(b"|".join(b"(?:%s)()" % signature for signature in _SIGNATURES), re.DOTALL)
_ANSWERS = list(_SIGNATURES.values())

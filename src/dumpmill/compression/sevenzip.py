"""Reading the file inside a 7z archive as a stream, in bounded memory."""

import io
from collections.abc import Iterator
from itertools import takewhile
from typing import IO, Any

from isal import isal_zlib

from dumpmill.compression.chunks import CHUNK_BYTES, Chunk, Damage
from dumpmill.errors import DumpmillError

ARCHIVE_START = b"7z\xbc\xaf\x27\x1c"

_READ_BYTES = 1 << 16


class _Refusal(Exception):
    pass


def read_archive(file: IO[bytes]) -> Iterator[Chunk | Damage]:
    """Decode the archive's only file, or else its only XML file. Nothing after damage can be decoded."""
    import py7zr  # slow to import

    offset = file.seek(0, io.SEEK_END)
    file.seek(0)
    cause = "it is truncated or corrupt, for the list of contents at its end cannot be read"
    try:
        archive = py7zr.SevenZipFile(file)
        offset, cause = 0, "it is corrupt, and what it holds before this place may be altered too"
        for chunk in _content(file, archive):
            offset = chunk.offset
            yield chunk
        return
    except _Refusal as refusal:
        cause = str(refusal)
    except py7zr.PasswordRequired:
        cause = "it is encrypted"
    except py7zr.UnsupportedCompressionMethodError:
        cause = "its compression method is not supported, so unpack it"
    except Exception as error:  # each codec, and the header's parser, fails in its own ways
        if isinstance(error, MemoryError | DumpmillError) or getattr(error, "errno", None):
            raise  # the machine or the network has failed, and not the archive
    yield Damage(offset, "the 7z archive", cause)


def _content(file: IO[bytes], archive: Any) -> Iterator[Chunk]:
    members = [member for member in archive.files if not member.emptystream]
    wanted = members if len(members) == 1 else [member for member in members if member.filename.endswith(".xml")]
    if len(wanted) != 1:
        raise _Refusal(f"it holds {len(members)} files, {len(wanted)} of them XML, so it is unclear which to read")
    member, streams = wanted[0], archive.header.main_streams
    earlier = takewhile(lambda other: other.id != member.id, members)
    skipped = sum(other.uncompressed for other in earlier if other.folder is member.folder)
    folders = takewhile(lambda folder: folder is not member.folder, streams.unpackinfo.folders)
    index = sum(len(folder.packed_indices) for folder in folders)
    file.seek(archive.afterheader + streams.packinfo.packpos + sum(streams.packinfo.packsizes[:index]))
    decoder = member.folder.get_decompressor(streams.packinfo.packsizes[index])
    decoder.block_size = _READ_BYTES
    for _ in _decode(file, decoder, skipped):
        pass
    crc = 0
    for chunk in _decode(file, decoder, member.uncompressed):
        crc = isal_zlib.crc32(chunk.data, crc)
        yield chunk
    if member.crc32 not in (None, crc):
        raise _Refusal("its checksum does not match, so what it holds may be altered anywhere")


def _decode(file: IO[bytes], decoder: Any, length: int) -> Iterator[Chunk]:
    offset, has_more = file.tell(), False
    while length:
        offset = offset if has_more else file.tell()
        # py7zr reads on at every call, and would soon hold the whole of a well-packed archive.
        data = decoder.decompress(io.BytesIO() if has_more else file, min(length, CHUNK_BYTES))
        if not (data or has_more or file.tell() > offset):
            raise EOFError
        length, has_more = length - len(data), len(data) == CHUNK_BYTES
        if data:
            yield Chunk(offset, bytes(data))

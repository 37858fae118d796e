import bz2
import gzip
import random

import pytest

from dumpmill.compression.joining import join_files
from dumpmill.compression.parts import PartWriter


def one_bzip2_stream(data):
    stream = bz2.BZ2Decompressor()
    content = stream.decompress(data)
    assert stream.eof and not stream.unused_data
    return content


DECODERS = {"nt": bytes, "gz": gzip.decompress, "bz2": one_bzip2_stream}


def write_parts(folder, suffix, contents):
    parts = [f"{folder}/{number}.{suffix}" for number in range(len(contents))]
    for part, content in zip(parts, contents, strict=True):
        with PartWriter(part) as writer:
            writer.write(content[:1000])
            writer.write(content[1000:])
    return parts


@pytest.mark.parametrize("lengths", [[], [0], [1, 0, 0, 5, 77, 1_900_000, 3000, 40], [10] * 70])
def test_any_number_of_workers_joins_parts_into_the_same_files(lengths, tmp_path):
    contents = [random.Random(seed).randbytes(length) for seed, length in enumerate(lengths)]
    parts = {suffix: write_parts(tmp_path, suffix, contents) for suffix in DECODERS}
    for threads in (1, 3):
        join_files({tmp_path / f"on{threads}.{suffix}": parts[suffix] for suffix in DECODERS}, threads)
    for suffix, decode in DECODERS.items():
        joined = (tmp_path / f"on3.{suffix}").read_bytes()
        assert decode(joined) == b"".join(contents)
        assert joined == (tmp_path / f"on1.{suffix}").read_bytes()


def test_a_missing_part_publishes_nothing(tmp_path):
    parts = write_parts(tmp_path / "parts", "gz", [b"a", b"b"])
    with pytest.raises(FileNotFoundError):
        join_files({tmp_path / "out/a.gz": parts, tmp_path / "out/b.gz": [*parts, f"{tmp_path}/gone.gz"]}, 2)
    assert not list(tmp_path.glob("out/*"))

import os
import sys
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dumpmill.engine.journal import read_journal, recording


class Piece(NamedTuple):
    name: str
    size: int


def write(shard, prefix):
    Path(prefix).parent.mkdir(parents=True, exist_ok=True)
    Path(prefix).write_bytes(bytes(shard.size))
    return {}


def test_a_job_leaves_its_passes_and_shards(make_step, tmp_path):
    step = make_step(threads=2)
    pq.write_table(pa.table({"n": [1]}), tmp_path / "t.parquet")
    with recording(tmp_path, "log", "split en", "1of1", step.settings):
        step.run(write, [Piece("a", 300_000), Piece("b", 100_000)])
        step.sql("all", "SELECT * FROM t", {"t": [str(tmp_path / "t.parquet")]})
    [job] = read_journal(tmp_path)
    assert job[:6] == ("split", "en", "1of1", 2, "local", False)
    mapped, queried = job.passes
    assert (mapped.verb, queried.verb, queried.shards) == ("map", "sql", [])
    assert [shard.input_bytes for shard in mapped.shards] == [300_000, 100_000]
    for shard in mapped.shards:
        assert shard.process != job.usage.process == os.getpid()
        assert job.usage.started <= shard.started <= queried.usage.started
        assert shard.written_bytes == (shard.input_bytes if sys.platform == "linux" else 0)
        assert shard.peak_bytes > 10**6


def test_an_attempt_replaces_the_one_before_and_lists_only_its_own_shards(make_step, tmp_path):
    step = make_step()
    with pytest.raises(ValueError, match="negative"), recording(tmp_path, "log", "scan", "1of1", step.settings):
        step.run(write, [Piece("a", 1), Piece("b", -1)])
    [job] = read_journal(tmp_path)
    assert (job.failed, [shard.input_bytes for shard in job.passes[0].shards]) == (True, [1])
    with recording(tmp_path, "log", "scan", "1of1", step.settings):
        step.run(write, [Piece("a", 1), Piece("b", 2)])
    [job] = read_journal(tmp_path)
    assert (job.failed, [shard.input_bytes for shard in job.passes[0].shards]) == (False, [2])

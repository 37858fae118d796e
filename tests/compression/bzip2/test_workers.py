import pickle
import select
import signal

import pytest

from dumpmill.compression.bzip2.workers import map_in_groups
from dumpmill.engine import Settings
from dumpmill.engine.local import LocalEngine


class WatchedEngine(LocalEngine):
    longest_message = 0

    def map(self, *arguments):
        for result in super().map(*arguments):
            self.longest_message = max(self.longest_message, len(pickle.dumps(result)))
            yield result


def test_forked_workers_send_no_bulk_through_their_pipes():
    engine, lengths = WatchedEngine(Settings(threads=2), "fork"), range(1_000_000, 1_000_040)
    assert [len(result) for result in map_in_groups(engine, bytes, lengths, 4)] == list(lengths)
    assert 0 < engine.longest_message < select.PIPE_BUF


def test_results_too_long_for_a_shelf_arrive_all_the_same():
    results = map_in_groups(LocalEngine(Settings(threads=2)), b"x".__mul__, [1, 10_000_000, 2], 1)
    assert list(results) == [b"x", b"x" * 10_000_000, b"xx"]


def test_a_killed_worker_is_reported_without_a_word_of_shards():
    with pytest.raises(ChildProcessError, match=r"killed, most likely for lack of memory\.$"):
        list(map_in_groups(LocalEngine(Settings(threads=2)), signal.raise_signal, [signal.SIGKILL] * 2, 1))

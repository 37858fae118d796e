import itertools
import multiprocessing
import operator
import os
import signal
from functools import partial
from multiprocessing.connection import Connection

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dumpmill.engine import Settings, open_engine, pool
from dumpmill.engine.local import LocalEngine
from dumpmill.engine.rows import read_rows
from dumpmill.errors import BadInput, DumpmillError

pytestmark = pytest.mark.xdist_group("engine")


@pytest.fixture(scope="module", params=["one core", "fork", "spawn", "spark"])
def engine(request):
    if request.param == "spark":
        request.getfixturevalue("java")
        engine = open_engine(Settings(threads=2, engine="spark"))
    elif request.param == "one core":
        engine = open_engine(Settings())
    else:
        engine = LocalEngine(Settings(threads=2), request.param)
    yield engine
    engine.close()


def test_results_come_in_order_and_each_shard_is_reported(engine):
    done = []
    assert list(engine.map(partial(operator.mul, 3), range(7), done.append)) == [0, 3, 6, 9, 12, 15, 18]
    assert sorted(done) == list(range(7))


def test_no_shards(engine):
    assert list(engine.map(abs, [])) == []


def test_an_endless_source_is_drawn_only_a_little_ahead(engine):
    source = itertools.count()
    assert list(itertools.islice(engine.map(operator.neg, source), 3)) == [0, -1, -2]
    assert next(source) < 30


def test_bad_input_arrives_as_it_was_raised_and_its_task_is_logged(engine, caplog):
    # A built-in that raises on request, since a spawned worker cannot import this module.
    code = "from dumpmill.errors import BadInput; raise BadInput('a.xml', 1200, 'a page', 'it is cut off')"
    with pytest.raises(BadInput, match=r"^a\.xml: cannot read a page at byte 1,200: it is cut off\.$"):
        list(engine.map(exec, ["pass", code, "pass"]))
    assert "task 1 failed with BadInput: a.xml" in caplog.text


@pytest.fixture
def tables(tmp_path):
    folder = tmp_path / "town=7/odd [name] 'é' {1}"
    folder.mkdir(parents=True)
    pq.write_table(pa.table({"name": ["b", "é", "a"], "town": [1, 2, 1]}), folder / "1.parquet")
    pq.write_table(pa.table({"name": ["Z", "😀", "\uffee"], "town": [2, 2, 2]}), folder / "2.parquet")
    pq.write_table(pa.table({"id": [1, 2], "town": ["Orvale", "Tessim"]}), folder / "towns.parquet")
    return {"people": [f"{folder}/1.parquet", f"{folder}/2.parquet"], "towns": [f"{folder}/towns.parquet"]}


def test_a_query_gives_the_same_rows_in_the_same_order(engine, tables, tmp_path):
    query = "SELECT name || '@' || t.town AS who FROM people p JOIN towns t ON p.town = t.id ORDER BY who"
    rows = read_rows(engine.sql(query, tables, str(tmp_path / "the result")))
    assert [who for (who,) in rows] == ["Z@Tessim", "a@Orvale", "b@Orvale", "é@Tessim", "\uffee@Tessim", "😀@Tessim"]


def test_an_empty_result_is_still_a_table(engine, tables, tmp_path):
    files = engine.sql("SELECT name FROM people WHERE town = 9", tables, str(tmp_path / "result"))
    assert pq.read_schema(files[0]).names == ["name"]
    assert list(read_rows(files)) == []


def test_a_killed_worker_is_one_sentence():
    with pytest.raises(DumpmillError, match="worker process was killed"):
        list(LocalEngine(Settings(threads=2)).map(signal.raise_signal, [signal.SIGKILL] * 2))


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_workers_that_other_workers_started_all_take_part(monkeypatch, start_method):
    monkeypatch.setattr(pool, "TEAMS", 2)
    meeting = multiprocessing.get_context(start_method).Barrier(5)
    assert sorted(LocalEngine(Settings(threads=5), start_method).map(meeting.wait, [60] * 5)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("victim", range(3))
def test_the_death_of_any_member_of_a_team_is_noticed(monkeypatch, victim):
    monkeypatch.setattr(pool, "TEAMS", 1)
    workers = pool.Pool(signal.raise_signal, 3, "fork")
    for _ in range(victim):
        workers.call(signal.SIGCHLD)
    with pytest.raises(DumpmillError, match="worker process was killed"):
        workers.call(signal.SIGKILL)
    workers.close()


@pytest.mark.parametrize("engine", ["spark"], indirect=True)
def test_spark_tries_the_task_of_a_killed_worker_again(engine, tmp_path):
    code = f"import os\nif not os.path.exists(path := '{tmp_path}/died'): os.mkdir(path); os.kill(os.getpid(), 9)"
    assert list(engine.map(exec, ["pass", code])) == [None, None] and (tmp_path / "died").exists()


def die_while_sending(size):
    def send_half(pipe, message):
        os.write(pipe.fileno(), message[: size // 2])
        if len(message) > size:
            signal.raise_signal(signal.SIGKILL)

    Connection._send = send_half
    return bytes(size)


def test_a_worker_that_is_killed_halfway_through_its_result_hangs_nothing():
    with pytest.raises(DumpmillError, match="worker process was killed"):
        list(LocalEngine(Settings(threads=2)).map(die_while_sending, [100_000] * 2))


def test_an_error_that_cannot_travel_arrives_as_its_text():
    code = "raise ValueError('no such page', lambda: 0)"
    with pytest.raises(RuntimeError, match="no such page"):
        list(LocalEngine(Settings(threads=2)).map(exec, [code, code]))


def test_spark_starts_no_session_for_one_shard():
    engine = open_engine(Settings(engine="spark", spark_master="spark://127.0.0.1:1"))
    assert list(engine.map(lambda _: os.getpid(), [0])) == [os.getpid()]

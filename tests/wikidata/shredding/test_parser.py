import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import orjson

from dumpmill.wikidata.shredding import parser
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.text import Text, concatenate, interleave
from wikidata_samples import entity, line, random_entities


def is_json(text):
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError as error:
        return "infinity" in error.msg
    return True


def test_it_accepts_exactly_what_orjson_does():
    chance, lines = random.Random(1), []
    for text in [line(each) for each in random_entities(1, 60)] * 100:
        at = chance.randrange(len(text))
        put = chance.choice(
            [b"", b" ", b"\t", b"\\ud800", b"1e", b"-", b"null", *(bytes([b]) for b in b'"\\{}[]:,0.u\1')]
        )
        lines.append(text[:at] + put + text[at + chance.randint(0, 2) :])
    accepted = np.array([is_json(text) for text in lines])
    outcomes = Batch.of(lines).outcomes
    assert 1000 < accepted.sum() < 5000
    assert [text for text, wrong in zip(lines, (outcomes != parser.NOT_JSON) != accepted, strict=True) if wrong] == []


def test_strings_are_decoded_however_they_are_escaped():
    chance = random.Random(2)
    letters = 'ab"\\/\b\f\n\r\t\0é߿ࠀ東\uffff😀\U0010ffff'
    texts = ["".join(chance.choices(letters, k=chance.randint(0, 90))) for _ in range(300)]
    lines = [json.dumps(entity("Q1", labels={"en": text}), ensure_ascii=len(text) % 2).encode() for text in texts]
    assert Batch.of(lines).terms["value"].strings() == texts


def test_more_notes_than_expected_and_deep_nesting_are_handled():
    crowded = b'{"id":"Q1","aliases":{"en":[' + b",".join([b'{"value":""}'] * 300_000) + b"]}}"
    batch = Batch.of([crowded, b'{"id":"Q2","x":' + b"[" * 5000 + b"]" * 5000 + b"}"])
    assert len(batch.terms) == 300_000
    assert batch.outcomes.tolist() == [parser.REGULAR, parser.TOO_DEEP]


def test_threads_that_parse_at_once_keep_their_own_values():
    def labels(thread):
        values = [f"{thread}-{number}" * thread for number in range(2000)]
        lines = [b'{"id":"Q1","labels":{"en":{"value":"%b"}}}' % value.encode() for value in values]
        return all(Batch.of(lines).terms["value"].strings() == values for _ in range(20))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(labels, range(1, 5)))


def test_columns_of_text_agree_with_lists():
    chance = random.Random(3)
    values = [
        chance.choice([None, b"x" * chance.randint(0, 150) + chance.choice([b"a", b"b"]), b""]) for _ in range(2000)
    ]
    text = Text.of(values)
    assert text.first_rows().tolist() == [values.index(value) for value in values]
    assert text.equals(b"xa").tolist() == [value == b"xa" for value in values]
    assert concatenate(b"<", text, text).values() == [b"<" + 2 * (value or b"") for value in values]
    assert Text.of([b"Q5", b"Q05", b"L1-F1", b"Q", b"5", None]).id_codes().astype(bool).tolist() == [True] + [False] * 5
    templates = [(np.array([1, 0]), [Text.of([b"c", b"a"])]), (np.array([0, 1]), [b"-"])]
    assert interleave(templates).tobytes() == b"a-c-"

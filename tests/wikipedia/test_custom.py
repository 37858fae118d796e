import pickle

import pytest

from dumpmill.errors import DumpmillError
from dumpmill.wikipedia.custom import CustomExtractor
from wikis import article


def extractor(tmp_path, source):
    (tmp_path / "own.py").write_bytes(source.encode())
    return CustomExtractor(str(tmp_path / "own.py"))


def test_it_travels_without_its_file(tmp_path):
    own = extractor(
        tmp_path, "\ufeffNAMESPACES = [14]\r\ndef extract(a):\r\n    yield a.resource, '<a:p>', '\"é\"'\r\n"
    )
    (tmp_path / "own.py").unlink()
    assert own.namespaces == [14]
    assert pickle.loads(pickle.dumps(own))(article("")) == [
        ("<http://dbpedia.org/resource/Orvale>", "<a:p>", '"é"', None)
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def extract(:\n", r"own\.py: SyntaxError: .*line 1"),
        ("NAMESPACES = ['0']\ndef extract(a): pass\n", "NAMESPACES should be a list of numbers"),
        ("x = 1\n", r"own\.py: it defines no function extract"),
        ("def extract(a):\n    yield 1 / 0\n", r"own\.py, line 2: ZeroDivisionError on the page 'Orvale'"),
        ("def extract(a):\n    yield a.resource, '<a:p>', 'bare text'\n", "bare text .', which is no triple"),
        ("def extract(a):\n    yield a.resource, '<a:p>', '<a:o> . #'\n", "which is no triple"),
        ("def extract(a):\n    yield a.resource, '<a:p>'\n", "on the page 'Orvale'"),
    ],
)
def test_a_mistake_is_named(tmp_path, source, message):
    with pytest.raises(DumpmillError, match=message):
        extractor(tmp_path, source)(article(""))

import json
from pathlib import Path

import pytest

from dumpmill.compression.listed_parts import list_parts
from dumpmill.config import validate
from dumpmill.errors import DumpmillError


def test_listing_resumes_after_a_kill_and_frees_older_parts(tmp_path):
    manifest = tmp_path / "labels.nt.parts.json"
    parts = [tmp_path / "b", tmp_path / "a"]
    for key in ("old", "new"):
        for part in parts:
            part.write_text(f"{key} {part.name}\n")
        list_parts([str(parts[0])], str(tmp_path / "out"), key, manifest)
        list_parts([str(part) for part in parts], str(tmp_path / "out"), key, manifest)
    listed = json.loads(manifest.read_text())
    assert "".join(Path(part["location"]).read_text() for part in listed["parts"]) == "new b\nnew a\n"
    assert listed["bytes"] == 12
    assert [path.name for path in (tmp_path / "out/labels.nt").iterdir()] == ["new"]


@pytest.mark.parametrize(
    ("config", "sentence"),
    [
        ({"parts": "s3://bucket/out"}, "parts should be in the same kind of store as work"),
        ({"parts": "out", "wikipedia": {"languages": "en", "formats": "nt.bz2"}}, "parts rules out .bz2"),
    ],
)
def test_parts_that_could_not_stay_are_refused(config, sentence):
    with pytest.raises(DumpmillError, match=sentence):
        validate(config)

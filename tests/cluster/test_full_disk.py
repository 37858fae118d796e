"""A real full disk: a small tmpfs, in a mount namespace that ends with the run."""

import subprocess

from projects import Project
from wikis import dump_xml, towns

# The second run finds the same disk, only larger.
SCRIPT = """
mount -t tmpfs -o size=500k tmpfs work
"$@" >first.txt 2>&1 && exit 1
ls -A results/wikipedia/en >after-first.txt 2>/dev/null
mount -o remount,size=50m work
"$@" >second.txt 2>&1
"""


def test_a_full_disk_is_one_sentence_and_the_same_command_finishes_later(tmp_path):
    section = {"languages": ["en"], "dumps": {"en": "../en.xml"}, "datasets": ["page-links"], "formats": ["nt"]}
    roomy, cramped = (Project(tmp_path / name, shard_mb=0.05, wikipedia=section) for name in ("roomy", "cramped"))
    (tmp_path / "en.xml").write_bytes(dump_xml(towns(300)))
    roomy.run()
    cramped.work.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", SCRIPT, "sh", *cramped.command()]
    subprocess.run(command, cwd=cramped.folder, check=True, timeout=300)
    first = (cramped.folder / "first.txt").read_text()
    assert "Traceback" not in first and "en: The disk is full;" in first.splitlines()[-3]
    assert (cramped.folder / "after-first.txt").read_text() == ""
    assert "shards were finished before" in (cramped.folder / "second.txt").read_text()
    assert cramped.files("wikipedia") == roomy.files("wikipedia")

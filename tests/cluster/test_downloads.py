"""Downloads through `--profile cluster`, where the jobs that share the connections run on different nodes."""

import bz2

from mirrors import classic_run
from projects import CHECKOUT, Project
from wikis import dump_xml, towns


def test_two_nodes_share_the_connections(tmp_path, slurm, serve):
    pages = towns(200)
    halves = {"p1p9": pages[:100], "p10p999": pages[100:]}
    parts = {f"pages-articles1.xml-{ids}.bz2": bz2.compress(dump_xml(half)) for ids, half in halves.items()}
    mirror = serve(classic_run("enwiki", "20260101", articlesdump=parts), rate=2000)
    section = {"languages": ["en"], "datasets": ["labels"], "overrides": {"en": {"slices": 2}}}
    project = Project(tmp_path, download={"mirrors": [mirror.url], "connections": 1}, wikipedia=section)
    (tmp_path / "cluster").symlink_to(CHECKOUT / "cluster")
    project.environment |= slurm.environment
    project.run("--profile", "cluster", "--slurm-init-seconds-before-status-checks", "1")
    assert sum("download_dump" in job["comment"] for job in slurm.jobs(tmp_path)) == 2
    assert mirror.most_active == 1
    assert f'"pages": {len(pages)}' in project.files("wikipedia")["en/source.json"].decode()

import re
import runpy

from projects import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def test_generated_files_are_current():
    generated = runpy.run_path(str(CHECKOUT / "docs/generate.py"))["generated"]()
    stale = [path.name for path, content in generated.items() if path.read_text("utf-8") != content]
    assert stale == [], "run .venv/bin/python docs/generate.py"


def test_links_between_pages_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+\.md)[#)]", page.read_text("utf-8"))]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []

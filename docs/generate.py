"""Writes what is generated from the configuration's schema and the catalogue. Run it after changing either."""

import json
from pathlib import Path

from pydantic.fields import FieldInfo

from dumpmill.config import Config, keys
from dumpmill.config.section import Section
from dumpmill.wikipedia.catalogue import DATASETS, select

ROOT = Path(__file__).parent.parent
MARK = "<!-- docs/generate.py writes the rest of this page. -->\n"


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value is None or value in ({}, []) or isinstance(value, Section):
        return ""
    return "`{}`".format(
        json.dumps(value, default=lambda section: section.model_dump(exclude_none=True)).replace('"', "")
    )


def tables() -> str:
    rows = dict(keys())
    sections = [key for key in rows if "." not in key and any(other.startswith(f"{key}.") for other in rows)]
    text = ""
    for section in ["", *sections]:
        text += f"\n## `{section}`\n\n{rows[section].description}\n" if section else "\n## General keys\n"
        text += "\n| Key | Default | Meaning |\n|---|---|---|\n"
        for key, field in rows.items():
            if key not in sections and key.partition(".")[0] == (section or key):
                meaning = str(field.description).replace("|", "\\|")
                text += f"| `{key.removeprefix(f'{section}.')}` | {default(field)} | {meaning} |\n"
    return text


def extractor_classes() -> str:
    names = sorted({name for dataset in DATASETS.values() for name in dataset.classes})
    rows = (f"| `{name}` | {', '.join(f'`{dataset.name}`' for dataset in select((name,)))} |\n" for name in names)
    return "\n| Class | Datasets |\n|---|---|\n" + "".join(rows)


def generated() -> dict[Path, str]:
    ends = {ROOT / "docs/configuration.md": tables(), ROOT / "docs/moving-from-dbpedia.md": extractor_classes()}
    pages = {page: page.read_text("utf-8").partition(MARK)[0] + MARK + end for page, end in ends.items()}
    schema = json.dumps(Config.model_json_schema(), indent=1, ensure_ascii=False)
    return pages | {ROOT / "config/schema.json": f"{schema}\n"}


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, "utf-8")

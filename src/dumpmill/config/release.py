"""The `release` section."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from dumpmill.config.section import Section, Words
from dumpmill.config.wikipedia import DumpDate, Format


def _address(url: str) -> str:
    if not url.startswith(("http://", "https://")) or "@" in url.split("/")[2]:
        raise ValueError("should be a public address that begins with https:// or http://")
    return url


Address = Annotated[str, AfterValidator(_address)]
Exempt = Annotated[str, BeforeValidator(lambda name: "no" if name is False else name)]  # YAML's idea of Norwegian


class Release(Section):
    layout: Literal["databus", "framework"] = Field(
        "databus", description="Name the files as DBpedia's `databus` does, or as its extraction `framework` does."
    )
    formats: Words[Format] = Field(
        ["ttl.bz2"], description="As in `wikipedia.formats`, which needs to have quads only if these do."
    )
    date: DumpDate = Field("latest", description="The release's date, such as `20260101`. `latest` is the dumps' own.")
    max_shrink_percent: float = Field(
        10, ge=0, le=100, description="Refuse if a dataset has lost more of its triples since `report.compare_with`."
    )
    may_shrink: Words[Exempt] | None = Field(
        None, description="What may shrink further or be missing: a language, a dataset, or both as in `de/images`."
    )
    license: Address = Field(
        "https://creativecommons.org/licenses/by-sa/4.0/", description="The licence that `void.ttl` states."
    )
    url: Address | None = Field(
        None, description="Where the release will be served. `void.ttl` then links to its files."
    )

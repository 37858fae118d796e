import pytest
import yaml

from dumpmill.config import keys, validate
from dumpmill.errors import DumpmillError


def load(text):
    return validate(yaml.safe_load(text))


def test_defaults():
    config = load("wikipedia: {languages: [en]}")
    assert (config.results, config.work, config.on_error, config.slices) == ("results", "work", "fail", 1)
    assert (config.wikipedia.datasets, config.wikipedia.formats) == (["core"], ["nt.gz"])


def test_an_absent_or_empty_section_does_not_run():
    assert load("results: out").wikipedia is None
    assert load("wikipedia:").wikipedia is None


def test_norwegian_is_not_false():
    section = load("wikipedia: {languages: [no, nn], dumps: {no: a.xml}, overrides: {no: {slices: 2}}}").wikipedia
    assert (section.languages, section.dumps, list(section.overrides)) == (["no", "nn"], {"no": ["a.xml"]}, ["no"])


@pytest.mark.parametrize("date", ["20260101", "'20260101'", "2026-01-01", "'2026-01-01'"])
def test_a_date_is_not_a_number(date):
    assert load(f"wikipedia: {{languages: en, date: {date}}}").wikipedia.date == "20260101"


@pytest.mark.parametrize("languages", ["[en, de]", "'en, de'", "en de", "[EN, de, en]"])
def test_lists_as_people_type_them(languages):
    assert load(f"wikipedia:\n  languages: {languages}").wikipedia.languages == ["en", "de"]


def test_spark_properties_become_text():
    assert load("spark: {conf: {a: true, b: 4}}").spark.conf == {"a": "true", "b": "4"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shard_md: 4", "shard_md is no key; did you mean shard_mb?"),
        ("languages: [en]", "languages is no key; did you mean wikipedia.languages?"),
        ("wikipedia: {language: [en]}", "wikipedia.language is no key; did you mean languages?"),
        (
            "wikipedia: {languages: no, overrides: {no: {dataset: a}}}",
            "wikipedia.overrides.no.dataset is no key; did you mean datasets?",
        ),
        ("wikipedia: {languages: []}", "wikipedia.languages is empty."),
        ("wikipedia: [en]", "wikipedia should hold keys with values, but is ['en']."),
        ("on_error: ignore", "on_error should be 'fail' or 'skip', but is 'ignore'."),
        ("slices: 0", "slices should be greater than or equal to 1, but is 0."),
        (
            "wikipedia: {languages: en, date: 20261301}",
            "wikipedia.date should be latest or a date such as 20260101, but is 20261301.",
        ),
        (
            "wikipedia: {languages: [../en]}",
            "wikipedia.languages takes names of letters, digits, dots and hyphens, but has '../en'.",
        ),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(DumpmillError) as error:
        load(text)
    assert str(error.value).splitlines()[0] == f"In the configuration, {message}"


def test_every_key_is_described():
    assert [key for key, field in keys() if not field.description] == []

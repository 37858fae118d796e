from pathlib import Path

from dumpmill.wikipedia import languages, sites


def owners(code):
    """Whose files a wiki's words come from, in order."""
    folder = Path(languages.__file__).parent
    return list(dict.fromkeys(Path(path.relative_to(folder).parts[0]).stem for path in languages.data_files(code)))


def test_a_table_may_have_a_file_of_its_own():
    assert "Nowrap" in languages.words("ltg")["presentational"]["wrapper"]
    assert "presentational.toml" in [path.name for path in languages.data_files("ltg")]


def test_a_language_adds_to_the_common_words():
    table = languages.words("de")["coordinates"]
    assert {"Coord", "Koordinate Artikel"} <= set(table["templates"])
    assert table["east"] == ["O", "E"]
    assert languages.words("ltg")["coordinates"]["east"] == ["E"]


def test_extends_and_aliases_lead_to_another_file():
    assert languages.words("simple") == languages.words("en")
    assert owners("simple") == ["common", "en", "simple"]
    assert owners("nb") == ["common", "no"]


def test_every_file_belongs_to_a_wikipedia_and_is_consistent():
    codes = set(owners("my-own-wiki")) - {"common"}
    assert "de" in codes
    assert codes <= set(sites.codes())
    for code in codes:
        table = languages.words(code)["coordinates"]
        assert table.keys() == languages.words("common")["coordinates"].keys(), code
        letters = [letter.lower() for side in ("north", "south", "east", "west") for letter in table[side]]
        assert len(letters) == len(set(letters)), code
        for name in table["templates"]:
            assert name == name[0].upper() + name[1:].replace("_", " ").strip(), code


def test_every_language_with_mappings_has_words(corpus):
    codes = [path.stem.removeprefix("Mapping_") for path in (corpus / "dbpedia/mappings").glob("Mapping_*.xml")]
    assert codes
    assert [code for code in codes if code not in owners(code)] == []

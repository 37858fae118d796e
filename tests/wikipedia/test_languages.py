from dumpmill.wikipedia import languages, sites


def folders(code):
    return list(dict.fromkeys(path.parent.name for path in languages.data_files(code)))


def test_a_language_adds_to_the_common_words():
    words = languages.words("de", "coordinates")
    assert {"Koordinate", "Coord"} <= set(words["templates"])
    assert words["east"] == ["O", "E"]
    assert languages.words("ltg", "coordinates")["east"] == ["E"]


def test_a_language_can_extend_another():
    assert languages.words("simple", "coordinates") == languages.words("en", "coordinates")
    assert folders("simple")[:2] == ["common", "en"]
    assert folders("nb") == ["common", "no"]


def test_a_wiki_of_unknown_language_depends_on_every_file():
    assert {"common", "de", "ja"} <= set(folders("my-fan-wiki"))


def test_every_folder_is_a_wikipedias_and_its_coordinate_words_are_well_formed():
    for code in set(folders("my-fan-wiki")) - {"common"}:
        assert code in sites.codes()
        words = languages.words(code, "coordinates")
        assert words.keys() == languages.words("common", "coordinates").keys(), code
        letters = [letter.lower() for side in ("north", "south", "east", "west") for letter in words[side]]
        assert len(letters) == len(set(letters)), code
        for name in words["templates"]:
            assert name == name[0].upper() + name[1:].replace("_", " ").strip(), code


def test_every_language_with_mappings_has_words(corpus):
    codes = {path.stem.removeprefix("Mapping_") for path in (corpus / "dbpedia/mappings").iterdir()}
    assert {code for code in codes if folders(code) == ["common"]} == set()
    lacking = {code for code in codes for key in ("or", "unsure") if not languages.words(code, "values")[key]}
    assert lacking == set()

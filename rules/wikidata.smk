rule wikidata:
    input:
        [],

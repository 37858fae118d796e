"""Infoboxes, raw and mapped to the ontology."""

from dumpmill.wikipedia.catalogue.model import ARTICLES, MAPPINGS, Dataset

_MAPPED = {
    "instance-types": "instance_types",
    "instance-types-transitive": "transitive_types",
    "mappingbased-literals": "literals",
    "mappingbased-objects-uncleaned": "objects",
    "specific-mappingbased-properties": "specific_properties",
    "geo-coordinates-mappingbased": "geo_coordinates",
}

FACTS = (
    Dataset("infobox-properties", MAPPINGS, "infobox:infobox_properties", ARTICLES, ("InfoboxExtractor",)),
    *(
        Dataset(name, MAPPINGS, f"mappings:{function}", ARTICLES, ("MappingExtractor",))
        for name, function in _MAPPED.items()
    ),
)

"""Keeping only some languages, properties or parts of an entity."""

from typing import get_args

from dumpmill.config.wikidata import Part, Subset
from dumpmill.wikidata.shredding.pruning import Pruner

_TERMS = ("labels", "descriptions", "aliases", "lemmas", "representations", "glosses")


def trimmer_for(subset: Subset) -> Pruner:
    dropped = set(get_args(Part)) - set(subset.parts or get_args(Part))
    if not dropped >= {"qualifiers", "references"} or subset.properties:
        dropped.discard("claims")
    if "qualifiers" in dropped:
        dropped.add("qualifiers-order")
    only = dict.fromkeys(_TERMS, (*subset.languages, "mul")) if subset.languages else {}
    return Pruner(dropped, only | ({"claims": subset.properties} if subset.properties else {}))


def trimmer_for_referenced(subset: Subset) -> Pruner:
    return trimmer_for(Subset(languages=subset.languages, parts=["labels"] if subset.referenced == "labels" else None))

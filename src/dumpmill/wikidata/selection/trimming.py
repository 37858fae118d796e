"""Keeping only some languages, properties or parts of an entity."""

from typing import Any, get_args

import orjson

from dumpmill.config.wikidata import Part, Subset

_TERMS = ("labels", "descriptions", "aliases", "lemmas", "representations", "glosses")
_PARTS = ("labels", "descriptions", "aliases", "claims", "sitelinks", "forms", "senses")


class Trimmer:
    def __init__(self, subset: Subset) -> None:
        self._languages = subset.languages and {*subset.languages, "mul"}
        self._properties = subset.properties and set(subset.properties)
        kept: set[str] = set(subset.parts or get_args(Part))
        if kept & {"qualifiers", "references"} or subset.properties:
            kept.add("claims")
        self._dropped = [part for part in _PARTS if part not in kept]
        self._dropped_from_statements = [
            key for key in ("qualifiers", "qualifiers-order", "references") if key.partition("-")[0] not in kept
        ]
        self._trims = subset.is_trimmed

    @classmethod
    def for_referenced(cls, subset: Subset) -> "Trimmer":
        return cls(Subset(languages=subset.languages, parts=["labels"] if subset.referenced == "labels" else None))

    def trim(self, line: bytes) -> bytes:
        if not self._trims:
            return line
        entity = orjson.loads(line)
        return orjson.dumps(entity) if self._trim(entity) else line

    def _trim(self, entity: dict[str, Any]) -> bool:
        """Whether anything had to go."""
        trimmed = _drop(entity, self._dropped)
        for key in _TERMS if self._languages else ():
            trimmed |= _keep(entity, key, self._languages)
        if self._properties:
            trimmed |= _keep(entity, "claims", self._properties)
        if self._dropped_from_statements:
            for statements in (entity.get("claims") or {}).values():
                for statement in filter(None, statements or ()):
                    trimmed |= _drop(statement, self._dropped_from_statements)
        for inner in filter(None, [*(entity.get("forms") or ()), *(entity.get("senses") or ())]):
            trimmed |= self._trim(inner)
        return trimmed


def _drop(record: dict[str, Any], keys: list[str]) -> bool:
    before = len(record)
    for key in keys:
        record.pop(key, None)
    return len(record) < before


def _keep(entity: dict[str, Any], key: str, wanted: Any) -> bool:
    present = entity.get(key)
    if not isinstance(present, dict) or present.keys() <= wanted:
        return False
    entity[key] = {name: value for name, value in present.items() if name in wanted}
    return True

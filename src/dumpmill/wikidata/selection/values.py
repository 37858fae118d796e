"""Snaks' values as text, which is how a column shows them and how an expression quotes them."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import orjson

from dumpmill.wikidata.rdf.values import DAY, MONTH, point, standard_time
from dumpmill.wikidata.shredding.batch import Batch, Value
from dumpmill.wikidata.shredding.memory import Mask, Numbers
from dumpmill.wikidata.shredding.text import Text


def has_value(batch: Batch, rows: Numbers, wanted: Sequence[str]) -> Mask:
    """Amounts are compared as numbers."""
    values, amounts = shown_values(batch, rows), batch.value_kinds[rows] == Value.QUANTITY
    found: Mask = np.logical_or.reduce([values.equals(text.encode()) for text in wanted])
    numbers = set(map(_number, wanted))
    found[amounts] = [_number(amount) in numbers for amount in values[amounts].strings()]
    return found


def shown_values(batch: Batch, rows: Numbers) -> Text:
    snaks, kinds = batch.snaks, batch.value_kinds[rows]
    values = snaks["value"][rows]
    for kind, column in ((Value.ENTITY, batch.value_entities), (Value.TEXT, snaks["text"])):
        values[kinds == kind] = column[rows[kinds == kind]]
    for kind, show in ((Value.TIME, _date), (Value.QUANTITY, _amount), (Value.COORDINATE, point)):
        values = values.mended(kinds == kind, lambda text, show=show: show(orjson.loads(text)).encode())  # type: ignore[misc]
    return values


def _date(value: dict[str, Any]) -> str:
    """No more exact than it is known."""
    precision = value["precision"]
    time = standard_time(value["time"], precision, value["calendarmodel"])
    if not time or precision > DAY:
        return str(time or value["time"])
    return time.partition("T")[0].rsplit("-", 0 if precision == DAY else 1 if precision == MONTH else 2)[0]


def _amount(value: dict[str, Any]) -> str:
    return str(value["amount"]).removeprefix("+")


def _number(text: str) -> Decimal | str:
    try:
        return number if (number := Decimal(text)).is_finite() else text
    except InvalidOperation:
        return text

"""Checking queries against empty tables, so that a mistake shows before the dump is read."""

import re
from collections.abc import Mapping

import duckdb

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.wikidata.order import Query
from dumpmill.wikidata.outputs.layout import COLUMNS

_NESTED = {"list", "array", "struct", "map"}


def bind(files: Mapping[str, str]) -> list[Query]:
    """The queries, each after those whose results it reads."""
    waiting = {name: _read(location) for name, location in files.items()}
    bound: list[Query] = []
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        for table, columns in COLUMNS.items():
            database.execute(f'CREATE TABLE "{table}" ({columns})')
        while waiting:
            failures = {}
            for name, text in waiting.items():
                try:
                    bound.append(_bind(database, name, text, [*COLUMNS, *(query.name for query in bound)]))
                except duckdb.Error as error:
                    failures[name] = error
            if len(failures) == len(waiting):
                # The others may lack only this one's result.
                name = min(failures, key=lambda name: any(f"name {other} " in str(failures[name]) for other in waiting))
                raise DumpmillError(f"{files[name]}: the query has a mistake. {failures[name]}")
            waiting = {name: waiting[name] for name in failures}
    return bound


def _read(location: str) -> str:
    try:
        statements = duckdb.extract_statements(storage.read_bytes(location).decode("utf-8-sig"))
    except FileNotFoundError:
        raise DumpmillError(f"{location}: there is no such file of SQL.") from None
    except (OSError, UnicodeDecodeError) as error:
        raise DumpmillError(f"{location}: cannot read the file as UTF-8 text: {error}.") from None
    except duckdb.Error as error:
        raise DumpmillError(f"{location}: the query has a mistake. {error}") from None
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise DumpmillError(f"{location} should hold one SELECT statement.")
    return statements[0].query


def _bind(database: duckdb.DuckDBPyConnection, name: str, text: str, known: list[str]) -> Query:
    result = database.sql(text)
    [(tree,)] = database.execute("SELECT json_serialize_sql(?::TEXT)", [text]).fetchall()
    words = re.findall(r'"table_name":"(.*?)"', tree) or re.findall(r"[\w.-]+", text)  # PIVOT has no tree
    read = {word.lower() for word in words}
    # A table's name always means the table.
    if name.lower() not in map(str.lower, known):
        result.limit(0).create(f'"{name}"')
    first = {table.lower(): table for table in reversed(known)}
    sources = tuple(table for word, table in first.items() if word in read)
    return Query(name, text, sources, any(kind.id in _NESTED for kind in result.types))

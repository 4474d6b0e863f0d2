"""Finds the tables in a JSON document: arrays of objects or of arrays, and objects of arrays."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from calfit_host.errors import UserError
from calfit_host.logs.limits import MAX_COLUMNS, MAX_VALUES, require_within
from calfit_host.logs.numbers import is_reading, unmistakable
from calfit_host.logs.source import Source
from calfit_host.logs.table import HEAD_LINES, Table

_START = re.compile(r"""\s*(?:(\[\s*(?:\{\s*"|\[))|\{\s*")""")
_OBJECT_A_LINE = re.compile(r"\s*\[\s*\{[^{}\n]*\},? *\n")  # a logger may never close its array
_NAME_KEYS = ("name", "title", "label", "id")
_MOST_AXES = 3


def json_tables(source: Source) -> list[Table]:
    """There are none in anything but one document, so JSON lines are left to be read as text."""
    if not (start := _START.match(source.text().read(256))):
        return []
    require_within(source.data.count(b","), MAX_VALUES, "values", source.name)
    try:
        # Numbers stay text, to be parsed as those of any other log are.
        document = json.load(
            source.text(), parse_int=str, parse_float=unmistakable, parse_constant=str
        )
        return list(_tables_in(_listed(document), "", {}, source.name))
    except json.JSONDecodeError as error:
        if start[1] and error.msg != "Extra data" and not _OBJECT_A_LINE.match(error.doc):
            raise UserError(f"{source.name} is damaged JSON ({error}); correct it") from error
        return []
    except RecursionError:
        raise UserError(f"{source.name} is nested too deeply; save it as a flat array") from None


def _tables_in(value: Any, title: str, headers: Mapping[int, Any], name: str) -> Iterator[Table]:
    if isinstance(value, dict):
        value = {key: _listed(item) for key, item in value.items()}
        named = (value[key] for key in _NAME_KEYS if isinstance(value.get(key), str))
        title = " ".join((title, next(named, ""))).strip()
        yield from _of_columns(value, title, name)
        flat = filter(_is_flat, reversed(value.values()))
        headers = {len(item): item for item in flat if not _has_readings(item)}
        for key, item in value.items():
            yield from _tables_in(item, f"{title} {key}".strip(), headers, name)
    elif isinstance(value, list) and value and not _is_flat(value):
        if all(map(_is_flat, value)) and any(map(_has_readings, value)):
            names = headers.get(len(value[0]), ())
            yield _table([list(map(_cell, row)) for row in value], title, names)
        elif _holds_tables(value, name):
            yield from (table for item in value for table in _tables_in(item, title, {}, name))
        else:
            yield from _of_objects(value, title, name)


def _holds_tables(items: list[Any], name: str) -> bool:
    """Many items that each have a few short arrays are samples of several axes."""
    inner = next(_tables_in(items[0], "", {}, name), None)
    return inner is not None and not sum(1 for _ in inner.rows()) <= _MOST_AXES < len(items)


def _listed(value: Any) -> Any:
    """pandas writes an array as an object with the rows' numbers for keys."""
    numbered = isinstance(value, dict) and value and all(key.isdecimal() for key in value)
    return list(value.values()) if numbered else value


def _of_columns(value: dict[str, Any], title: str, name: str) -> Iterator[Table]:
    """Arrays of another length are taken for settings, if two or more agree."""
    lists = {key: item for key, item in value.items() if _is_flat(item)}
    lengths = Counter(len(item) for item in lists.values() if _has_readings(item))
    if lengths.total() < 2:
        return
    shared = [length for length, count in lengths.items() if count > 1]
    if not shared and min(lengths) > 1:
        listed = ", ".join(f"{key!r} has {len(item)}" for key, item in lists.items())
        raise UserError(f"{name}: its arrays differ in length ({listed}); make them match")
    for length in shared:
        columns = {key: item for key, item in lists.items() if len(item) == length}
        rows = [list(map(_cell, row)) for row in zip(*columns.values(), strict=True)]
        yield _table(rows, title, list(columns))


def _of_objects(items: list[Any], title: str, name: str) -> Iterator[Table]:
    records = [dict(_fields(item, "")) for item in items]
    names = list(dict.fromkeys(key for record in records[:HEAD_LINES] for key in record))
    require_within(len(names), MAX_COLUMNS, "columns", name)
    require_within(len(names) * len(records), MAX_VALUES, "values", name)
    if any(_has_readings(list(record.values())) for record in records):
        yield _table([[record.get(key, "") for key in names] for record in records], title, names)


def _fields(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _fields(item, f"{path}.{key}" if path else str(key))
    else:
        yield path, _cell(value)


def _table(rows: list[list[str]], title: str, names: Sequence[Any] = ()) -> Table:
    return Table.of(lambda: enumerate(rows, 1), title, names=list(map(_cell, names)))


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _is_flat(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _has_readings(values: list[Any]) -> bool:
    return any(is_reading(_cell(value)) for value in values)

"""Turns replies into lists of flat dictionaries, which pandas takes as they are."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

Row = dict[str, Any]


def rows(reply: Any, path: str) -> list[Row]:
    """Returns a row for each message at `path`, such as "steps" or "steps.hosts".

    Nested fields become columns such as "breakdown.idle_ps", and what is not known is None.
    A row also has its owners' columns, such as "steps.step_number".
    A tree gives a row for each node, parents first, with its "depth".
    """
    return list(_rows(reply, path.split("."), {}))


def event_rows(page: Any) -> Iterator[Row]:
    """Yields the columns of a GetTraceEvents page as rows."""
    names = list(page.names)
    for track in page.tracks:
        columns = zip(track.name_index, track.start_ps, track.duration_ps, track.event_id, strict=True)
        for name, start_ps, duration_ps, event_id in columns:
            yield {
                "track_id": track.track_id,
                "name": names[name],
                "start_ps": start_ps,
                "duration_ps": duration_ps,
                "event_id": event_id,
            }


def _rows(owner: Any, path: list[str], inherited: Row) -> Iterator[Row]:
    name, *rest = path
    tables = [field.name for field in owner.DESCRIPTOR.fields if field.message_type]
    if name not in tables:
        raise ValueError(f"{owner.DESCRIPTOR.name} has no table {name!r}; it has {', '.join(tables) or 'none'}")
    value = getattr(owner, name)
    for each in [value] * owner.HasField(name) if isinstance(value, Message) else value:
        if rest:
            yield from _rows(each, rest, inherited | _cells(each, f"{name}."))
        elif hasattr(each, "children"):
            yield from _nodes(each, inherited, 0)
        else:
            yield inherited | _cells(each, "")


def _nodes(node: Any, inherited: Row, depth: int) -> Iterator[Row]:
    yield inherited | {"depth": depth} | _cells(node, "")
    for child in node.children:
        yield from _nodes(child, inherited, depth + 1)


def _cells(message: Any, prefix: str) -> Row:
    """Starts from the row of an empty message, so that only the fields that are set cost time."""
    layout = _layout(message.DESCRIPTOR, prefix)
    row = layout.blank.copy()
    for name in layout.lists:
        row[name] = []
    for field, value in message.ListFields():
        name, convert = layout.columns[field]
        if convert is None:
            row[name] = value
        else:
            row.update(convert(name, value))
    return row


class _Layout(NamedTuple):
    blank: Row
    lists: list[str]
    # By field: its column, and unless its value is the cell, what makes cells of the two.
    columns: dict[Any, tuple[str, Callable[[str, Any], Row] | None]]


@functools.lru_cache(maxsize=1024)
def _layout(descriptor: Any, prefix: str) -> _Layout:
    layout, empty = _Layout({}, [], {}), GetMessageClass(descriptor)()
    for field in descriptor.fields:
        name, zero = prefix + field.name, getattr(empty, field.name)
        convert: Callable[[str, Any], Row] | None = None
        if isinstance(zero, Message):
            inner = _layout(zero.DESCRIPTOR, f"{name}.")
            layout.blank.update(dict.fromkeys(inner.blank))
            layout.lists.extend(inner.lists)
            convert = _nested_cells
        elif isinstance(zero, Mapping):
            convert = _map_cells
        elif isinstance(zero, int | float | str | bytes):
            if field.enum_type:
                convert = functools.partial(_enum_cell, {each.number: each.name for each in field.enum_type.values})
            layout.blank.update(
                {name: None} if field.has_presence else convert(name, zero) if convert else {name: zero}
            )
        elif field.message_type:
            convert = _no_cell
        else:
            layout.blank[name] = None
            layout.lists.append(name)
            convert = _list_cell
        layout.columns[field] = name, convert
    return layout


def _nested_cells(name: str, message: Any) -> Row:
    return _cells(message, f"{name}.")


def _map_cells(name: str, values: Mapping[Any, Any]) -> Row:
    return {f"{name}.{key}": each for key, each in sorted(values.items())}


def _enum_cell(names: dict[int, str], name: str, number: int) -> Row:
    return {name: names.get(number, number)}


def _list_cell(name: str, values: Any) -> Row:
    return {name: list(values)}


def _no_cell(_name: str, _messages: Any) -> Row:
    return {}

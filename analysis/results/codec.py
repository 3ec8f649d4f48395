"""Results to bytes and back. Only the dataclasses of this package can be rebuilt."""

import base64
import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.results import figures, patients, result, tables

_TYPES = {
    name: value
    for module in (figures, patients, result, tables)
    for name, value in vars(module).items()
    if isinstance(value, type) and is_dataclass(value)
}


def dumps(value: Any) -> bytes:
    packer = zlib.compressobj(1)
    packed = [packer.compress(piece.encode("utf-8")) for piece in _pieces(_plain(value))]
    return b"".join([*packed, packer.flush()])


def _pieces(plain: Any) -> Iterator[str]:
    """JSON a column at a time: one call for it all would keep Python's lock from the window."""
    if isinstance(plain, dict):
        yield f'{{"type":"{plain["type"]}","value":'
        yield from _pieces(plain["value"])
        yield "}"
    elif isinstance(plain, list) and {dict, list} & set(map(type, plain)):
        for position, item in enumerate(plain):
            yield "," if position else "["
            yield from _pieces(item)
        yield "]"
    else:
        yield json.dumps(plain, separators=(",", ":"))


def loads(data: bytes) -> Any:
    return json.loads(zlib.decompress(data), object_hook=_rebuilt)


def _plain(value: Any) -> Any:
    """Every JSON object is {"type", "value"}, so no user's key can be mistaken for a tag."""
    if value is None or isinstance(value, str | int | float):
        return value
    if value is pd.NA:
        return None
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    kind, content = _tagged(value)
    return {"type": kind, "value": content}


def _tagged(value: Any) -> tuple[str, Any]:
    if isinstance(value, tuple):
        return "tuple", _plain(list(value))
    if isinstance(value, Mapping):
        return "map", [[key, _plain(item)] for key, item in value.items()]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return "array", [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    if isinstance(value, np.ndarray):
        return "objects", _plain(value.tolist())
    if isinstance(value, pd.Categorical):
        return "categorical", _plain([value.codes, value.categories.tolist(), value.ordered])
    if isinstance(value, pd.DataFrame):
        columns = {name: _column(column) for name, column in value.items()}
        return "frame", _plain([columns, value.index.to_numpy(), value.index.name])
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return "nullable", _plain([value.dtype.name, value.to_numpy(dtype=object, na_value=None)])
    if type(value).__name__ in _TYPES:
        return type(value).__name__, _plain({f.name: getattr(value, f.name) for f in fields(value)})
    raise TypeError(f"A Result cannot hold a {type(value).__name__}")


def _column(column: pd.Series) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _rebuilt(tagged: dict[str, Any]) -> Any:
    match tagged["type"], tagged["value"]:
        case "tuple", items:
            return tuple(items)
        case "map", pairs:
            return dict(pairs)
        case "array", (dtype, shape, data):
            return np.frombuffer(base64.b64decode(data), dtype=dtype).reshape(shape).copy()
        case "objects", items:
            return np.array(items, dtype=object)
        case "categorical", (codes, levels, ordered):
            return pd.Categorical.from_codes(codes, levels, ordered)
        case "frame", (columns, index, index_name):
            return pd.DataFrame(columns, index=pd.Index(index, name=index_name))
        case "nullable", (dtype, items):
            return pd.array(items, dtype=dtype)
        case kind, values:
            return _TYPES[kind](**values)

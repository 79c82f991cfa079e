"""The JSON of TF Serving's predict call, for signatures that take one value a row."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfcgan.errors import RequestError
from tfcgan.serving.model import MAX_ROWS

MAX_VALUES = 1_000_000
SHOWN = 80


def parse(body: bytes) -> dict[str, Any]:
    # Parsed, a body of tiny values would take thirty times its size.
    if body.count(b",") > MAX_VALUES:
        raise RequestError(f"the request has more than {MAX_VALUES:,} values")
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"JSON Parse error: {error}") from error
    if not isinstance(request, dict):
        raise RequestError("the request is not a JSON object")
    if ("instances" in request) == ("inputs" in request):
        raise RequestError("the request needs exactly one of the keys 'instances' and 'inputs'")
    if not isinstance(request.get("signature_name", ""), str):
        raise RequestError("'signature_name' must be a string")
    return request


def inputs_of(request: Mapping[str, Any], types: Mapping[str, tf.DType]) -> dict[str, list[Any]]:
    names = sorted(types)
    if "instances" in request:
        rows = [_named(row, names) for row in _rows(request["instances"], "instances")]
        if any(sorted(row) != names for row in rows):
            raise RequestError(f"the keys of each instance must be: {', '.join(names)}")
        columns = {name: [row[name] for row in rows] for name in names}
    else:
        columns = _named(request["inputs"], names)
        if missing := [name for name in names if name not in columns]:
            raise RequestError(f"Missing named input: {missing[0]} in 'inputs' object.")
    return {
        name: [_value(value, name, types[name]) for value in _rows(columns[name], name)]
        for name in names
    }


def answer(request: Mapping[str, Any], outputs: Mapping[str, np.ndarray]) -> dict[str, Any]:
    columns = {name: _plain(rows.tolist(), name) for name, rows in outputs.items()}
    key = "predictions" if "instances" in request else "outputs"
    if len(columns) == 1:
        return {key: columns.popitem()[1]}
    if key == "outputs":
        return {key: columns}
    rows = zip(*columns.values(), strict=True)
    return {key: [dict(zip(columns, row, strict=True)) for row in rows]}


def _named(value: Any, names: list[str]) -> dict[str, Any]:
    if isinstance(value, dict) and not _is_base64(value):
        return value
    if len(names) > 1:
        raise RequestError(f"an object is needed, with the keys: {', '.join(names)}")
    return {names[0]: value}


def _rows(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise RequestError(f"'{name}' must be a list with a value for each row")
    if len(value) > MAX_ROWS:
        raise RequestError(f"the request has {len(value):,} rows; the limit is {MAX_ROWS}")
    return value


def _value(value: Any, name: str, kind: tf.DType) -> bytes | int:
    try:
        if kind == tf.string and isinstance(value, str):
            return value.encode()
        if kind == tf.string and _is_base64(value):
            # Like TF Serving, take line breaks and missing padding, and no other stray character.
            text = value["b64"].encode().translate(None, b" \t\r\n")
            return base64.b64decode(text + b"=" * (-len(text) % 4), validate=True)
    except ValueError as error:
        raise RequestError(f"Unable to base64 decode or read '{name}': {error}") from error
    if kind.is_integer and type(value) is int and kind.min <= value <= kind.max:
        return value
    shown = json.dumps(value)[:SHOWN] if not isinstance(value, list | dict) else "a nested value"
    raise RequestError(f"'{name}' takes values of type {kind.name}, and got {shown}")


def _is_base64(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("b64"), str)


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_plain(item, name) for item in value]
    if not isinstance(value, bytes):
        return value
    return {"b64": base64.b64encode(value).decode()} if name.endswith("_bytes") else value.decode()

"""Dataclasses of arrays as JSON values and back, without loss."""

import base64
import zlib
from dataclasses import fields, is_dataclass
from math import prod
from typing import Any, get_origin, get_type_hints

import numpy as np

# Larger arrays are compressed; smaller ones stay readable.
MOST_LISTED = 2_000
_DTYPES = {"bool": "?", "int32": "<i4", "int64": "<i8", "float16": "<f2", "float32": "<f4", "float64": "<f8"}


def encode(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: encode(getattr(value, field.name)) for field in fields(value)}
    if not isinstance(value, np.ndarray):
        return value
    array = {"dtype": value.dtype.name, "shape": list(value.shape)}
    if value.size <= MOST_LISTED:
        return array | {"values": value.ravel().tolist()}
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # draws repeat nothing but zeros, so searching is wasted
    packed = packer.compress(value.astype(_DTYPES[value.dtype.name]).tobytes()) + packer.flush()
    return array | {"zlib": base64.b64encode(packed).decode()}


def decode(kind: Any, saved: Any) -> Any:
    """A value of the type `kind`. Only types that the code names are built, whatever the file says."""
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: decode(hint, saved[name]) for name, hint in get_type_hints(kind).items()})
    if kind in (float, bool):
        return kind(saved)
    if get_origin(kind) in (list, dict):
        return get_origin(kind)(saved)
    dtype = np.dtype(_DTYPES[saved["dtype"]])
    if "values" in saved:
        array = np.array(saved["values"], dtype)
    else:
        size = prod(saved["shape"]) * dtype.itemsize
        array = np.frombuffer(
            zlib.decompressobj().decompress(base64.b64decode(saved["zlib"]), size + 1), dtype
        )
    if not np.isfinite(array).all():
        raise ValueError("an array has values that are not numbers")
    return array.reshape(saved["shape"])

"""Files, arrays and data frames, as the library's dphist_data. Only Python's own objects are copied."""

import ctypes
import json
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._counts import address, as_int64, c_shape
from ._errors import UsageError
from ._job import job_text
from ._library import Column, Data, c_text, library, reply

_NUMBERS = {"i1": "c", "i2": "s", "i4": "i", "i8": "l", "u1": "C", "u2": "S", "u4": "I", "u8": "L"}
_NUMBERS |= {"f4": "f", "f8": "g", "b1": "bool"}
_TIMESTAMPS = {"s": "tss:", "ms": "tsm:", "us": "tsu:", "ns": "tsn:"}
_UNREADABLE = "\udc80"  # is not UTF-8 once encoded
_TEXTS_A_PIECE = 1 << 13

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def is_counts(data: object, options: Mapping[str, Any]) -> bool:
    """Tells an array of counts from rows and files."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is None
    if isinstance(data, list | tuple):
        return _paths(data) is None
    return hasattr(data, "__array__") and not hasattr(data, "columns") and not _is_series_of_rows(data, options)


def prepare(data: Any, options: Mapping[str, Any], **more: object) -> tuple[bytes, Data | None]:
    """Returns the job, and the data unless that is files."""
    if (paths := _paths(data)) is not None:
        return job_text(options, inputs=paths, **more), None
    job, lent = job_text(options, **more), list[object]()
    if _is_series_of_rows(data, options):
        data = data.to_frame()
    if is_counts(data, options):
        counts = as_int64(data)
        described = Data(counts=_lend(counts, lent), shape=c_shape(counts.shape), axes=counts.ndim)
    elif (columns := _columns(data)) is not None:
        described = _table(columns, job, lent)
    elif hasattr(data, "__arrow_c_stream__"):
        described = Data(stream=_stream(data, lent))
    else:
        raise UsageError(
            "the data must be an array of counts, a data frame, a dict of columns, or the paths of files; "
            f"this is a {type(data).__name__}"
        )
    described.lent = lent
    return job, described


def _paths(data: Any) -> list[str] | None:
    items = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(item, str | os.PathLike) for item in items):
        return [os.fsdecode(item) for item in items]
    return None


def _is_series_of_rows(data: object, options: Mapping[str, Any]) -> bool:
    return hasattr(data, "to_frame") and options.get("by") is not None


def _is_pandas(value: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")  # which whoever has its objects has imported
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def _columns(data: Any) -> list[tuple[object, Any]] | None:
    # pandas' own export needs pyarrow, converts every column, and fails on one odd value.
    if isinstance(data, Mapping) or _is_pandas(data, "DataFrame"):
        return list(data.items())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    return None


def _table(named: list[tuple[object, Any]], job: bytes, lent: list[object]) -> Data:
    names = [str(name) for name, _ in named]
    columns, lengths = (Column * max(len(names), 1))(), set()
    for i in reply(library().dphist_columns_read, job, json.dumps(names).encode()):
        values = named[i][1]
        if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
            raise UsageError(f"the column {names[i]} must be an array or a list, and is a {type(values).__name__}")
        columns[i] = _column(values, lent)
        lengths.add(len(values))
    if len(lengths) > 1:
        raise UsageError("the columns are not all of one length")
    for column, name in zip(columns, names, strict=False):
        lent.append(encoded := c_text(name))
        column.name = encoded
    return Data(columns=columns, width=len(names), rows=max(lengths, default=0))


def _lend(array: npt.NDArray[Any], lent: list[object]) -> int:
    lent.append(array)
    return address(array)


def _stream(source: Any, lent: list[object]) -> int:
    lent.append(capsule := source.__arrow_c_stream__())
    return int(_capsule_pointer(capsule, b"arrow_array_stream"))


def _column(values: Any, lent: list[object]) -> Column:
    if _is_pandas(values, "Series") or _is_pandas(values, "Index"):
        values = values.array
    if _is_pandas(values, "Categorical"):
        return _coded(values.codes, values.categories, lent)
    if hasattr(values, "__arrow_array__") and getattr(values.dtype, "storage", None) == "pyarrow":
        values = values.__arrow_array__()
    if hasattr(values, "__arrow_c_stream__"):
        return Column(stream=_stream(values, lent))
    if (repeated := _repeated_objects(values)) is not None:
        return _coded(*repeated, lent)
    return _plain(values, lent)


def _coded(codes: Any, entries: Any, lent: list[object]) -> Column:
    column = _plain(codes, lent)
    column.dictionary, column.entries = ctypes.pointer(_plain(entries, lent)), len(entries)
    return column


def _plain(values: Any, lent: list[object]) -> Column:
    array, missing = _array(values)
    if array.ndim != 1:
        raise UsageError(f"a column must have one dimension, and not {array.ndim}")
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind in "fM":  # NumPy and pandas write "no value" as NaN or NaT
        missing = missing | np.isnan(array)
    if kind == "M":
        if (unit := np.datetime_data(array.dtype))[0] not in _TIMESTAMPS or unit[1] != 1:
            array = array.astype("datetime64[s]")
        form = _TIMESTAMPS[np.datetime_data(array.dtype)[0]]
        array = array.astype(array.dtype.newbyteorder("="), copy=False).view(np.int64)
    elif kind == "S" and size > 0:
        form = f"w:{size}"
    elif kind == "m":
        form = "tD"  # which the library refuses, if it is read
    elif (form := _NUMBERS.get(f"{kind}{size}", "text")) == "text":
        array = _spelled(array.astype(str) if kind == "f" else array, lent)
    array = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
    column = Column(format=form.encode(), values=_lend(array, lent))
    if np.any(missing):
        column.missing = _lend(np.ascontiguousarray(missing), lent)
    lent.append(column)
    return column


def _array(values: Any) -> tuple[npt.NDArray[Any], Any]:
    """Returns the values, and which of them are masked."""
    dtype = getattr(values, "dtype", None)
    if dtype is None:  # to guess a list's type would let one row change how the others are read
        return np.fromiter(values, object, len(values)), False
    if isinstance(values, np.ma.MaskedArray):
        return values.data, np.ma.getmask(values)
    if _is_pandas(dtype, "DatetimeTZDtype"):
        return values.to_numpy(f"datetime64[{dtype.unit}]"), False
    if hasattr(dtype, "numpy_dtype") and dtype.numpy_dtype.kind in "biuf":  # pandas' nullable numbers
        return values.to_numpy(dtype.numpy_dtype, na_value=0), np.asarray(values.isna())
    return np.asarray(values), False


def _repeated_objects(values: Any) -> tuple[npt.NDArray[np.intp], npt.NDArray[np.object_]] | None:
    """Returns each value's place among the distinct objects, and those, if they are few."""
    pandas, kind = sys.modules.get("pandas"), getattr(getattr(values, "dtype", None), "kind", None)
    if pandas is None or kind != "O":
        return None
    array, missing = _array(values)
    if array.dtype != object or array.ndim != 1 or missing is not False or len(array) <= _TEXTS_A_PIECE:
        return None
    # A column of labels mostly repeats a few objects, whose addresses are quicker to compare than their text.
    array = np.ascontiguousarray(array)
    addresses = np.ctypeslib.as_array(array.ctypes.data_as(ctypes.POINTER(ctypes.c_size_t)), array.shape)
    if len(np.unique(addresses[:_TEXTS_A_PIECE])) > _TEXTS_A_PIECE // 8:
        return None
    codes, distinct = pandas.factorize(addresses)
    rows = np.empty(len(distinct), np.intp)
    for start in range(0, len(array), _TEXTS_A_PIECE):
        piece = codes[start : start + _TEXTS_A_PIECE]
        rows[piece] = np.arange(start, start + len(piece))
    return codes, array[rows]


def _spelled(array: npt.NDArray[Any], lent: list[object]) -> npt.NDArray[np.uintp]:
    """Returns a pointer to each value as a C string. What a value becomes depends on no other."""
    pointers = np.empty(len(array), np.intp)
    for start in range(0, len(array), _TEXTS_A_PIECE):
        values = array[start : start + _TEXTS_A_PIECE].tolist()
        try:
            joined = "\0".join(values)
        except TypeError:
            values = [value if isinstance(value, str) else _spell(value) for value in values]
            joined = "\0".join(values)
        text, starts = _encode(joined)
        if len(starts) != len(values):
            text, starts = _encode("\0".join(_unreadable(value) if "\0" in value else value for value in values))
        np.add(starts, _lend(text, lent) + 1, out=pointers[start : start + len(values)])
    return pointers.view(np.uintp)


def _encode(joined: str) -> tuple[npt.NDArray[np.uint8], npt.NDArray[np.intp]]:
    """Returns the bytes, and the place of the zero before each value."""
    text = np.frombuffer(f"\0{joined}\0".encode(errors="surrogatepass"), np.uint8)
    return text, np.flatnonzero(text == 0)[:-1]


def _unreadable(value: str | bytes) -> str:
    """Different values stay different, so that people with binary identifiers are not merged."""
    return _UNREADABLE + (value if isinstance(value, bytes) else value.encode(errors="surrogatepass")).hex()


def _spell(value: object) -> str:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return _unreadable(value)
    try:
        text = str(value)
    except Exception:  # an error would give one row away
        return _UNREADABLE
    return "" if text in ("None", "nan", "NaN", "NaT", "<NA>") else text

"""Saving a release of a million cells from Python, beside the fastest way that Polars or pyarrow has.

The peers get the finished columns, and store no manifest. Each writer makes a new file, and none waits for the disk.
"""

import functools
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from harness import ROOT, ROUNDS, Ours, Row

sys.path.insert(0, str(ROOT / "python"))

import dphist  # noqa: E402

MILLION = 10**6
LABELLED = {
    "region": [f"Region of the north {i}" for i in range(40)],
    "job": [f"Clerk, grade {i}" for i in range(25)],
    "age": "0:100:4",
    "month": "2021-01-01:2024-05-01:month",
}

Writer = Callable[[Path], None]


def compare(ours: Ours) -> Iterator[Row]:
    pa.set_cpu_count(1)
    for name, release in releases():
        for suffix, peers in writers(release).items():
            times = fastest({"dphist": release.save, **peers}, ours.scratch / f"out.{suffix}")
            own = times.pop("dphist")
            peer = min(times, key=times.__getitem__)
            yield Row(f"{name} as .{suffix}", own, peer, times[peer])


def releases() -> Iterator[tuple[str, Any]]:
    """Every method on an array, and then a few on tables with labels and on counts that seldom repeat."""
    rng = np.random.default_rng(1)
    small = rng.integers(100, size=MILLION)
    release = functools.partial(dphist.release, epsilon=1, threads=1)
    for method in ("auto", "laplace", "boost2", "privelet", "dpcube"):
        yield f"`{method}`", release(small.reshape(1000, 1000), method=method)
    yield "`gaussian`", release(small.reshape(1000, 1000), method="gaussian", delta=1e-6)
    for method in ("boost1", "noisefirst", "structurefirst", "php", "spa", "efpa"):
        yield f"`{method}`", release(small, method=method)
    yield "`fpa`", release(small, method="fpa", params={"k": 1000})
    ids, x, y = rng.integers([[MILLION], [1000], [1000]], size=(3, 4 * MILLION))
    for method in ("dpsense", "dpsense-s"):
        people = {"id": ids, "x": x, "y": y}
        yield f"`{method}`", release(people, by={"x": "0:1000", "y": "0:1000"}, user="id", method=method)
    large = rng.lognormal(8, 2, MILLION).astype(np.int64)
    for method in ("auto", "laplace", "boost2"):
        yield f"`{method}`, 4 axes of text", release(small.reshape(40, 25, 25, 40), by=LABELLED, method=method)
        yield f"`{method}`, large counts", release(large.reshape(1000, 1000), method=method)
    yield "`auto`, a million labels", release(small, by={"x": f"0:{5 * MILLION}:5"})
    yield "`auto`, sparse counts", release((large * (small == 0)).reshape(1000, 1000), epsilon=0.1)


def writers(release: Any) -> dict[str, dict[str, Writer]]:
    """Labels are given both as categories and as plain text, since either may be the faster."""
    categories = pa.Table.from_pandas(release.to_pandas())
    tables = {"": categories}
    if any(pa.types.is_dictionary(field.type) for field in categories.schema):
        fields = [f.with_type(pa.string()) if pa.types.is_dictionary(f.type) else f for f in categories.schema]
        tables[", plain text"] = categories.cast(pa.schema(fields))
    csv: dict[str, Writer] = {}
    parquet: dict[str, Writer] = {}
    for labels, table in tables.items():
        frame = pl.DataFrame(table)
        csv[f"Polars{labels}"] = frame.write_csv
        csv[f"pyarrow{labels}"] = functools.partial(pyarrow.csv.write_csv, table)
        parquet[f"Polars{labels}"] = frame.write_parquet
        parquet[f"Polars with Snappy{labels}"] = functools.partial(frame.write_parquet, compression="snappy")
        parquet[f"pyarrow{labels}"] = functools.partial(pq.write_table, table)
    return {"csv": csv, "parquet": parquet}


def fastest(writers: Mapping[str, Writer], path: Path) -> dict[str, float]:
    """Takes the writers in turn, so that all meet the same conditions."""
    times = dict.fromkeys(writers, float("inf"))
    for _ in range(ROUNDS):
        for name, write in writers.items():
            start = time.perf_counter()
            write(path)
            times[name] = min(times[name], (time.perf_counter() - start) * 1e9 / MILLION)
            path.unlink()
    return times

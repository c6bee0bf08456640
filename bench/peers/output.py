"""Writing a release of a million cells, and summing a million ranges of it, from Python."""

import itertools
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from harness import ROOT, Ours, Row, best

sys.path.insert(0, str(ROOT / "python"))

import dphist  # noqa: E402

MILLION = 10**6


def compare(ours: Ours) -> Iterator[Row]:
    pa.set_cpu_count(1)
    rng = np.random.default_rng(1)
    counts = rng.integers(100, size=MILLION)
    for method in ("laplace", "auto", "boost2"):
        release = dphist.release(counts.reshape(1000, 1000), epsilon=1, method=method, threads=1)
        yield from writing(release, ours.scratch)
    for shape in ((MILLION,), (1000, 1000), (40, 40, 25, 25)):
        release = dphist.release(counts.reshape(shape), epsilon=1, method="laplace", threads=1)
        lo, hi = np.sort(rng.integers(0, np.array(shape) + 1, (2, MILLION, len(shape))), axis=0)
        theirs = by_running_sums(release.counts, lo, hi)
        assert np.array_equal(release.range_counts(lo, hi), theirs())
        time = best(lambda: release.range_counts(lo, hi), MILLION)
        yield Row(f"range sums, {len(shape)}-D", time, "NumPy, on running sums", best(theirs, MILLION))


def writing(release: dphist.Release, folder: Path) -> Iterator[Row]:
    """The peers get the finished columns, and store no manifest. Like us, they wait for the disk."""
    table = pa.Table.from_pandas(release.to_pandas())
    frame = pl.DataFrame(table)
    peers: dict[str, dict[str, Callable[[Path], None]]] = {
        "csv": {"Polars": frame.write_csv, "pyarrow": lambda path: pyarrow.csv.write_csv(table, path)},
        "parquet": {"Polars": frame.write_parquet, "pyarrow": lambda path: pq.write_table(table, path)},
    }
    for suffix, writers in peers.items():
        path = folder / f"out.{suffix}"
        theirs, peer = min((best(lambda: durably(write, path), MILLION), name) for name, write in writers.items())
        yield Row(f"`{release.method}` as .{suffix}", best(lambda: release.save(path), MILLION), peer, theirs)


def durably(write: Callable[[Path], None], path: Path) -> None:
    write(path)
    with path.open() as file:
        os.fsync(file.fileno())


def by_running_sums(
    counts: npt.NDArray[np.float64], lo: npt.NDArray[np.int64], hi: npt.NDArray[np.int64]
) -> Callable[[], npt.NDArray[np.float64]]:
    """Builds the table beforehand, as a release does on its first queries."""
    table = np.pad(counts, (1, 0))
    for axis in range(table.ndim):
        table = table.cumsum(axis)

    def sums() -> npt.NDArray[np.float64]:
        total = np.zeros(len(lo))
        for lows in itertools.product((False, True), repeat=table.ndim):
            corner = table[tuple((lo if low else hi)[:, axis] for axis, low in enumerate(lows))]
            (np.subtract if sum(lows) % 2 else np.add)(total, corner, out=total)
        return total

    return sums

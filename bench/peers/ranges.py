"""Summing a million ranges of a release of a million cells, from Python."""

import itertools
import sys
from collections.abc import Callable, Iterator

import numpy as np
import numpy.typing as npt

from harness import ROOT, Ours, Row, best

sys.path.insert(0, str(ROOT / "python"))

import dphist  # noqa: E402

MILLION = 10**6


def compare(ours: Ours) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    counts = rng.integers(100, size=MILLION)
    for shape in ((MILLION,), (1000, 1000), (40, 40, 25, 25)):
        release = dphist.release(counts.reshape(shape), epsilon=1, method="laplace", threads=1)
        lo, hi = np.sort(rng.integers(0, np.array(shape) + 1, (2, MILLION, len(shape))), axis=0)
        theirs = by_running_sums(release.counts, lo, hi)
        assert np.array_equal(release.range_counts(lo, hi), theirs())
        time = best(lambda: release.range_counts(lo, hi), MILLION)
        yield Row(f"range sums, {len(shape)}-D", time, "NumPy, on running sums", best(theirs, MILLION))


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

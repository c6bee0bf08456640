"""Counting three-way tables beside numpy.bincount, and making them agree beside Private-PGM."""

import itertools
from collections.abc import Iterator
from functools import partial

import mbi  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np
import numpy.typing as npt

from harness import Ours, Row, best

MIXED = (10, 2, 7, 5, 9, 3, 3, 13, 11, 2)
Columns = list[npt.NDArray[np.intp]]


def draw(shape: tuple[int, ...], rows: int, power: int) -> Columns:
    """Draws rows as the Go benchmarks do."""
    rng = np.random.default_rng(1)
    return [(n * rng.random(rows) ** power).astype(np.intp) for n in shape]


def count(shape: tuple[int, ...], columns: Columns) -> dict[tuple[int, ...], npt.NDArray[np.intp]]:
    tables: dict[tuple[int, ...], npt.NDArray[np.intp]] = {}
    for a, b, c in itertools.combinations(range(len(shape)), 3):
        cells = (columns[a] * shape[b] + columns[b]) * shape[c] + columns[c]
        tables[a, b, c] = np.bincount(cells, minlength=shape[a] * shape[b] * shape[c])
    return tables


def private_pgm(shape: tuple[int, ...]) -> float:
    """Times mirror descent with its default settings, and reading the tables from its model."""
    rng, sigma = np.random.default_rng(2), 20.0
    domain = mbi.Domain([str(axis) for axis in range(len(shape))], shape)
    measurements = [
        mbi.LinearMeasurement(table + rng.normal(scale=sigma, size=table.size), tuple(map(str, axes)), sigma)
        for axes, table in count(shape, draw(shape, 30_000, 4)).items()
    ]

    def reconcile() -> None:
        model = mbi.estimation.MirrorDescent().estimate(domain, measurements)
        for m in measurements:
            np.asarray(model.project(m.clique).datavector())  # which waits for the result

    reconcile()  # so that compiling is not timed
    return best(reconcile, 1)


def compare(ours: Ours) -> Iterator[Row]:
    for bins, shape in {"5": (5,) * 30, "10": (10,) * 30, "mixed": MIXED * 3}.items():
        theirs = best(partial(count, shape, draw(shape, 10**6, 1)), 4060 * 10**6)
        yield Row(f"a row in 1 of 4,060 tables, {bins} bins", ours.time(f"MarginalCount/{bins}"), "bincount", theirs)
    # Private-PGM holds the full table here, which rules out many more attributes.
    for attributes in (6, 7):
        mine = ours.time(f"MarginalConsistency/{attributes}/nonnegative=true")
        yield Row(f"agreeing tables of {attributes} attributes", mine, "mbi", private_pgm(MIXED[:attributes]))

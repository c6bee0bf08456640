"""The Python package beside NumPy and pandas, which give no privacy, and beside OpenDP and diffprivlib."""

import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import opendp.prelude as dp
import pandas as pd
from diffprivlib import tools as diffprivlib

from harness import ROOT, Ours, Row, best, run

sys.path.insert(0, str(ROOT / "python"))

import dphist  # noqa: E402

LAPLACE: dict[str, Any] = {"epsilon": 1, "method": "laplace", "threads": 1}
ROWS = 10_000_000
AGES, SEXES = range(0, 101, 5), ["Female", "Male"]

# The private peers take microseconds a bin, so they are timed on no more than this many.
PEER_BINS = 1 << 14


def compare(ours: Ours) -> Iterator[Row]:
    run("make", "lib")
    dp.enable_features("contrib")
    yield from arrays()
    yield from frames()


def arrays() -> Iterator[Row]:
    rng = np.random.default_rng()
    opendp = dp.m.make_laplace(dp.vector_domain(dp.atom_domain(T="i64")), dp.l1_distance(T="i64"), scale=1.0)
    for work, n in (("`laplace`, 2²² bins", 1 << 22), ("`laplace`, 100 bins", 100)):
        x, few = rng.integers(100, size=n), min(n, PEER_BINS)
        time = best(lambda: dphist.release(x, **LAPLACE).counts, n)
        yield Row(work, time, "NumPy x + laplace", best(lambda: x + rng.laplace(size=n), n))
        yield Row(work, time, f"OpenDP, {few:,} bins", best(lambda: opendp(x[:few]), few))
        theirs = best(lambda: diffprivlib.histogram(x[:100], epsilon=1, bins=few, range=(0, few)), few)
        yield Row(work, time, f"diffprivlib, {few:,} bins", theirs)
    for kind, counts_of in (("unrelated", unrelated_counts), ("smooth", smooth_counts)):
        for shape in ((3_000_000,), (1500, 2000), (40, 40, 40, 47)):
            x = counts_of(shape)
            time = best(lambda: dphist.release(x, epsilon=1, threads=1).counts, x.size)
            theirs = best(lambda: x + rng.laplace(size=shape), x.size)
            yield Row(f"the default, 3 million {kind} counts, {len(shape)}-D", time, "NumPy x + laplace", theirs)


def unrelated_counts(shape: tuple[int, ...]) -> npt.NDArray[np.int64]:
    return np.asarray(np.random.default_rng().integers(100, size=shape))


def smooth_counts(shape: tuple[int, ...]) -> npt.NDArray[np.int64]:
    """Small counts that vary slowly. They are the default's slowest kind, since it then learns from neighbours."""
    waves = np.ix_(*(1 + np.sin(np.linspace(0, 7, n)) for n in shape))
    return np.asarray(np.random.default_rng().poisson(3 * math.prod(waves), shape))


def frames() -> Iterator[Row]:
    rng = np.random.default_rng()
    ages, sexes = rng.integers(100, size=ROWS), pd.Categorical.from_codes(rng.integers(2, size=ROWS), SEXES)
    kinds = {
        "whole numbers and categories": (ages, sexes),
        "whole numbers and Arrow text": (ages, pd.array(sexes, "string[pyarrow]")),
        "whole numbers and Python strings": (ages, pd.Series(sexes, dtype=object)),
        "floats and categories": (ages + rng.random(ROWS), sexes),
    }
    # The array peers are given the labels as numbers, for nothing.
    numbers, edges = np.column_stack([ages, sexes.codes]), [np.array(AGES), np.arange(3)]
    histogramdd = best(lambda: np.histogramdd(numbers, edges), ROWS)
    private = best(lambda: diffprivlib.histogramdd(numbers, epsilon=1, bins=edges), ROWS)
    for kind, (age, sex) in kinds.items():
        frame, work = pd.DataFrame({"age": age, "sex": sex}), f"10⁷ rows of {kind}"
        time = best(lambda: dphist.release(frame, by={"age": AGES, "sex": SEXES}, **LAPLACE).counts, ROWS)
        yield Row(work, time, "NumPy histogramdd", histogramdd)
        yield Row(work, time, "pandas group-by", best(lambda: group_by(frame), ROWS))
        yield Row(work, time, "diffprivlib histogramdd", private)


def group_by(frame: Any) -> object:
    return frame.groupby([frame.age // AGES.step, "sex"], observed=False).size()

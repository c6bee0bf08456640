"""Exact v-optimal partitions beside the C code of ruptures, on the same values."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import ruptures

from harness import Ours, Row, best

SIGMA = 10
PENALTY = 2200  # about 2·σ²·ln n, as in the Go benchmark


def inputs(n: int, steps: tuple[int, ...]) -> Iterator[tuple[str, npt.NDArray[np.float64]]]:
    rng = np.random.default_rng(1)
    noise = np.round(rng.normal(scale=SIGMA, size=n))
    for k in steps:
        yield f"{k:,} noisy steps", np.repeat(rng.integers(1000, size=k), n // k) + noise
    yield "ramp", np.arange(n, dtype=float)
    yield "noisy slow ramp", np.arange(n) // 64 + noise
    yield "noise", noise
    if folder := os.environ.get("DPHIST_DATA"):
        for name in ("HEPTH.1e5", "NETTRACE.1e7") if n == 4096 else ("GOWALLA.1e6", "STROKE.1e8"):
            yield name, np.load(Path(folder, "dpbench", f"{name}.npy")).ravel() + noise


def compare(ours: Ours) -> Iterator[Row]:
    def theirs(y: npt.NDArray[np.float64], **goal: int) -> float:
        return best(lambda: ruptures.KernelCPD("linear", min_size=1).fit(y).predict(**goal), y.size)

    for kind, y in inputs(4096, (64,)):
        yield Row(f"64 buckets of 4,096, {kind}", ours.time("DPOptimal/given", y), "ruptures", theirs(y, n_bkps=63))
    for kind, y in inputs(65536, (64, 1024)):
        yield Row(f"a penalty on 65,536, {kind}", ours.time("DPPenalized/given", y), "ruptures", theirs(y, pen=PENALTY))

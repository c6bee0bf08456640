"""Samplers and plain releases beside NumPy, whose noise is neither exact nor secure."""

import sys
from collections.abc import Iterator

import numpy as np

from harness import Ours, Row, best, run

SCALES = ("0.1", "1", "10", "100", "1000", "1e4", "1e6", "1e9", "1e15")

SCRIPT = """
import sys, numpy as np
x = np.load(sys.argv[1])
np.save(sys.argv[2], x + np.random.default_rng().laplace(size=x.shape))
"""


def compare(ours: Ours) -> Iterator[Row]:
    rng = np.random.default_rng()
    for law, peer in (("Laplace", rng.laplace), ("Gaussian", rng.normal)):
        for scale in SCALES:
            theirs = best(lambda: peer(scale=float(scale), size=1 << 16), 1 << 16)
            yield Row(f"{law} sampler, scale {scale}", ours.time(f"{law}/{scale}"), f"NumPy {peer.__name__}", theirs)

    scores = rng.integers(100, size=10**6)
    theirs = best(lambda: np.argmax(scores / 2 + rng.gumbel(size=scores.size)), scores.size)
    for kind in ("random", "flat", "ramp"):
        yield Row(f"selection among 10⁶, {kind}", ours.time(f"Select/{kind}"), "NumPy argmax + Gumbel", theirs)

    x = rng.integers(100, size=1 << 24)
    out = np.zeros(x.size)
    theirs = best(lambda: np.add(x, rng.laplace(size=x.size), out=out), x.size)
    for method in ("laplace", "boost2"):
        yield Row(f"`{method}`, 2²⁴ bins", ours.time(f"Release/{method}/{x.size}/random"), "NumPy x + laplace", theirs)

    source, target = ours.scratch / "x.npy", ours.scratch / "y.npy"
    np.save(source, x)
    yield Row(
        "the command, `laplace`, 2²⁴ bins, .npy to .npy",
        ours.time_command(x.size, "release", source, "--epsilon=1", "--method=laplace", "-o", target),
        "a NumPy script",
        best(lambda: run(sys.executable, "-c", SCRIPT, source, target), x.size),
    )

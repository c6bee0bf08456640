"""The made-up counts and rows that are timed."""

from pathlib import Path

import numpy as np
import numpy.typing as npt


def counts_of(kind: str, size: int, axes: int) -> npt.NDArray[np.int64]:
    rng, cells = np.random.default_rng([size, axes]), 10**size
    if kind == "sparse":
        counts = np.zeros(cells, np.int64)
        counts[rng.integers(0, cells, cells // 100)] = rng.geometric(0.005, cells // 100)
    else:
        counts = np.full(cells, 23) if kind == "flat" else np.arange(cells) * 3000 // cells
    short = int(round(cells ** (1 / axes), 6))
    while cells % short ** (axes - 1):
        short -= 1
    return counts.reshape(-1, *[short] * (axes - 1))


def write_rows(folder: Path, size: int) -> None:
    """Writes people with five rows each, on average, eight attributes of ten values and a pay; and the totals by a."""
    rng, rows = np.random.default_rng(size), 10**size
    attributes = np.minimum(rng.geometric(0.3, (8, rows)) - 1, 9)
    columns = [rng.integers(0, rows // 5, rows), *attributes, rng.lognormal(7, 1, rows)]
    np.savetxt(folder / "rows.csv", np.column_stack(columns), "%d", ",", header="id,a,b,c,d,e,f,g,h,pay", comments="")
    totals = np.column_stack([np.arange(10), np.bincount(attributes[0], minlength=10)])
    np.savetxt(folder / "totals.csv", totals, "%d", ",", header="a,count", comments="")

"""Other programs read our Parquet files, and find the rows of our CSV files."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import dphist

RNG = np.random.default_rng(1)
TREE = {"levels": ["region", "town"], "paths": [["North", "Ash"], ["North", "Elm"], ["South", "Ash"], ["South", "Öl"]]}
ROWS = {name: RNG.integers(0, 60, 5000) for name in "abc"}


def counts(*shape):
    return RNG.integers(0, 50, shape)


RELEASES = {
    "one cell": lambda: dphist.release(counts(1), epsilon=1),
    "few values": lambda: dphist.release(counts(3, 50_001), epsilon=1, method="laplace"),
    "hundredths": lambda: dphist.release(counts(9001), epsilon=0.1),
    "all values differ": lambda: dphist.release(counts(9001), epsilon=1, method="boost2"),
    "long axis": lambda: dphist.release(counts(70_000, 2), by={"x": "0:7:0.0001", "s": ["F", "M,"]}, epsilon=1),
    "hierarchy": lambda: dphist.release(counts(4, 700), by={"town": TREE, "x": "0:700"}, epsilon=1),
    "buckets, no intervals": lambda: dphist.release(counts(9001), epsilon=1, method="php"),
    "ranked": lambda: dphist.release(counts(9001), epsilon=1, method="boost1"),
    "nothing shown": lambda: dphist.release({"city": ["Bath"]}, by={"city": "*"}, epsilon=1, delta=1e-12),
    "marginals": lambda: dphist.marginals(ROWS, by=dict.fromkeys("abc", "0:240"), ways=2, epsilon=1),
}


@pytest.mark.parametrize("name", RELEASES)
def test_parquet_has_the_rows_of_csv(name, tmp_path):
    release, stored, text = RELEASES[name](), tmp_path / "r.parquet", tmp_path / "r.csv"
    release.save(stored)
    release.save(text)
    got = pq.read_table(stored, page_checksum_verification=True)
    types = {field.name: str if field.type == "string" else field.type.to_pandas_dtype() for field in got.schema}
    want = pd.read_csv(text, dtype=types, engine="pyarrow")
    labels = [column for column, kind in types.items() if kind is str]
    for other in (got, pl.read_parquet(stored).to_arrow(), pq.read_table(stored, read_dictionary=labels)):
        pd.testing.assert_frame_equal(other.cast(got.schema).to_pandas(), want, check_exact=True, check_dtype=False)
    np.testing.assert_array_equal(want["count"], release.to_pandas()["count"])

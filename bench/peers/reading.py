"""The whole command beside the query engines: counting two columns of eight in five million rows.

The peers run in this process, so their start-up is not counted, and ours is.
"""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from harness import Ours, Row, best

ROWS = 5_000_000
CITIES = [f"city{i}" for i in range(50)]


def people() -> pl.DataFrame:
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "id": np.arange(ROWS),
            "age": rng.integers(100, size=ROWS),
            "sex": rng.choice(["Female", "Male"], ROWS),
            "income": np.round(rng.random(ROWS) * 100_000, 2),
            "city": rng.choice(CITIES, ROWS),
            "visits": rng.integers(20, size=ROWS),
            "height": np.round(rng.normal(170, 10, ROWS), 1),
            "plan": rng.choice(["basic", "plus", "none"], ROWS),
        }
    )


def by_polars(path: Path, number: str, step: int) -> object:
    rows = pl.scan_csv(path) if path.suffix == ".csv" else pl.scan_parquet(path)
    return rows.group_by((pl.col(number) // step).cast(pl.Int32), "city").len().collect()


def by_duckdb(path: Path, number: str, step: int) -> object:
    bins = f"{number} // {step}" if number == "age" else f"floor({number} / {step})::int"
    with duckdb.connect(config={"threads": 1}) as db:
        return db.sql(f"select {bins}, city, count(*) from '{path}' group by all").fetchall()


def by_pyarrow(path: Path, number: str, step: int) -> object:
    if path.suffix == ".csv":
        wanted = pyarrow.csv.ConvertOptions(include_columns=[number, "city"], auto_dict_encode=True)
        table = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False), convert_options=wanted)
    else:
        table = pq.read_table(path, columns=[number, "city"], read_dictionary=["city"], use_threads=False)
    counts = []
    for batch in table.to_batches():
        bins = batch[number].to_numpy()
        bins = bins // step if number == "age" else (bins / step).astype(np.int64)
        counts.append(np.bincount(bins * len(CITIES) + batch["city"].indices.to_numpy()))
    return counts


def compare(ours: Ours) -> Iterator[Row]:
    pa.set_cpu_count(1)
    rows = people()
    plain, quoted, parquet = (ours.scratch / name for name in ("plain.csv", "quoted.csv", "rows.parquet"))
    rows.write_csv(plain)
    rows.write_csv(quoted, quote_style="non_numeric")
    pq.write_table(rows.to_arrow(), parquet)
    age, income = ("age", 100, 5), ("income", 100_001, 9091)
    for work, path, (number, end, step) in (
        ("CSV", plain, age),
        ("quoted CSV", quoted, age),
        ("CSV, a float column", plain, income),
        ("Parquet", parquet, age),
        ("Parquet, a plain float column", parquet, income),
    ):
        peers = {"Polars": by_polars, "DuckDB": by_duckdb, "pyarrow and NumPy": by_pyarrow}
        times = {name: best(lambda: count(path, number, step), ROWS) for name, count in peers.items()}
        axes = (f"--by={number}=0:{end}:{step}", f"--by=city={','.join(CITIES)}")
        fastest = min(times, key=lambda name: times[name])
        yield Row(work, ours.time_command(ROWS, "release", path, *axes, "--epsilon=1"), fastest, times[fastest])

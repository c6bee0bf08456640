"""A private table from a data frame, charged to a ledger, saved, and queried again."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import dphist

rng = np.random.default_rng(1)
people = pd.DataFrame({"age": rng.integers(0, 95, 10_000), "sex": rng.choice(["Female", "Male"], 10_000)})

with tempfile.TemporaryDirectory() as folder:
    ledger = dphist.Ledger.create(Path(folder, "people.ledger"), epsilon=2)
    table = dphist.release(people, by={"age": range(0, 101, 25), "sex": ["Female", "Male"]}, epsilon=1, ledger=ledger)
    print(table.to_pandas())
    print("left to spend:", ledger.left["epsilon"])

    table.save(Path(folder, "people.parquet"))
    print(dphist.load(Path(folder, "people.parquet")).query("age >= 50 and sex = Female"))

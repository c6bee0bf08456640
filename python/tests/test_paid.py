"""What was paid for is not lost."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, script

import dphist

BY = {"age": range(0, 101, 25), "sex": ["F", "M"]}
ROWS = {"age": [5, 30, 60, 61] * 50, "sex": list("FMFM") * 50, "pay": [1, 2, 3, 4] * 50, "id": range(200)}

pytestmark = pytest.mark.filterwarnings("ignore::dphist.RowsWarning")


@pytest.fixture
def ledger(tmp_path):
    return dphist.Ledger.create(tmp_path / "ledger", epsilon=10)


@pytest.mark.parametrize("force", [False, True])
def test_save_never_replaces_an_input(force, tmp_path, monkeypatch):
    (tmp_path / "rows").mkdir()
    source = tmp_path / "rows" / "people.csv"
    source.write_text("age,sex\n5,F\n")
    for given in ("rows/people.csv", "rows"):
        monkeypatch.chdir(tmp_path)
        r = dphist.release(given, by=BY, epsilon=1)
        monkeypatch.chdir(tmp_path / "rows")
        for save in (r.save, r.table("sex").save, lambda path, r=r, **o: r.sample(path=path, **o)):
            with pytest.raises(dphist.UsageError, match="is an input"):
                save("people.csv", force=force)
    assert source.read_text() == "age,sex\n5,F\n"


def test_only_force_replaces_a_paid_release(ledger, tmp_path):
    path, paid = tmp_path / "r.parquet", dphist.release(ROWS, by=BY, epsilon=1, ledger=ledger)
    free = dphist.release(ROWS, by=BY, epsilon=1)
    for _ in range(2):
        free.save(path)
    with pytest.raises(dphist.UsageError, match="`force`"):
        paid.save(path)
    paid.save(path, force=True)
    for other in (free, paid.table("sex"), dphist.load(path).table("sex")):
        with pytest.raises(dphist.UsageError):
            other.save(path)
    assert np.array_equal(dphist.load(path).counts, paid.counts)


def test_ctrl_c_at_any_moment_leaves_the_charge_and_the_release_or_neither(tmp_path):
    output = script(f"""
        import os, random, signal, threading, time, numpy, dphist
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ledger = dphist.Ledger.create({str(tmp_path / "ledger")!r}, epsilon=1000)
        rows, kept, stopped = {{"x": numpy.arange(100_000)}}, [], 0
        def publish(turn):
            data, by = (rows, "x=0:100000") if turn % 2 else (rows["x"], None)
            return dphist.release(data, by=by, epsilon=1, ledger=ledger)
        start = time.perf_counter()
        kept += [publish(0), publish(1)]
        span, random = time.perf_counter() - start, random.Random(1)
        for turn in range(60):
            timer = threading.Timer(random.random() * span / 2, os.kill, (os.getpid(), signal.SIGINT))
            try:
                timer.start()
                kept.append(publish(turn))
                timer.join()
                time.sleep(0.01)
            except KeyboardInterrupt:
                time.sleep(0.01)
        print(len(kept), len(ledger.entries))
    """)
    kept, charges = map(int, output.split())
    assert kept == charges


def test_ctrl_c_before_the_charge_spends_nothing(ledger):
    output = script(f"""
        import itertools, os, signal, dphist, pyarrow
        signal.signal(signal.SIGINT, signal.default_int_handler)
        batch = pyarrow.record_batch({{"x": [1] * 1000}})
        def batches():
            yield batch
            os.kill(os.getpid(), signal.SIGINT)
            yield from itertools.repeat(batch)
        rows = pyarrow.RecordBatchReader.from_batches(batch.schema, batches())
        try:
            dphist.release(rows, by="x=0:3", epsilon=1, ledger={ledger.path!r})
        except KeyboardInterrupt:
            print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
    """)
    assert output == "True\n" and not ledger.entries


def test_too_little_memory_is_refused_before_the_charge(ledger):
    output = script(f"""
        import resource, numpy, dphist
        by, counts = {{"x": "0:8192", "y": "0:8192"}}, numpy.zeros((8192, 8192), int)
        dphist.info()
        # The room is enough for a few more threads, and too little for the release.
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (900 << 20),) * 2)
        for data in ({{"x": [1], "y": [1]}}, counts):
            try:
                dphist.release(data, by=by, epsilon=1, ledger={ledger.path!r})
            except dphist.Error as error:
                print(error)
    """)
    assert output.count("memory") >= 2 and output.count("GiB") >= 2 and not ledger.entries


RELEASES = {
    "auto": lambda: dphist.release(ROWS, by=BY, epsilon=1, integer=True),
    "ranges": lambda: dphist.release(np.arange(140_000) % 7, epsilon=1, workload="ranges"),
    "buckets": lambda: dphist.release(ROWS, by=BY, epsilon=1, method="php"),
    "thresholded": lambda: dphist.release(ROWS, by={"sex": "*"}, epsilon=1, delta=1e-6),
    "statistics": lambda: dphist.release(ROWS, by=BY, epsilon=1, mean="pay=0:5", quantile="pay=0:5@0.5"),
    "people": lambda: dphist.release(ROWS, by=BY, epsilon=1, user="id", sum="pay", method="boost2", confidence=0.9),
    "weights": lambda: dphist.release(ROWS, by=BY, epsilon=1, weight="pay=4", method="privelet"),
    "series": lambda: dphist.Stream.run(np.ones((4, 3), int), epsilon=1),
    "running totals": lambda: dphist.Stream.run(np.ones((4, 3), int), rho=1, cumulative=True),
    "known cells": lambda: dphist.release(ROWS, by=BY, rho=1, known=200, impossible="age >= 75"),
    "known": lambda: dphist.marginals(ROWS, by=BY, ways=2, rho=1, known=200, impossible="age >= 75"),
    "marginals": lambda: dphist.marginals(ROWS, by=BY | {"pay": "1:5"}, ways=2, epsilon=1),
}


@pytest.mark.parametrize("name", RELEASES)
def test_a_copy_by_pyarrow_opens_unless_it_was_changed(name, tmp_path):
    r, path, copy = RELEASES[name](), tmp_path / "r.parquet", tmp_path / "copy.parquet"
    r.save(path)
    table = pq.read_table(path)
    for options in ({}, {"compression": "zstd", "use_dictionary": False, "row_group_size": 1000}):
        pq.write_table(table, copy, **options)
        again = dphist.load(copy)
        assert again.manifest == r.manifest and again.to_pandas().equals(r.to_pandas())
        query = "step = 3" if "series" in r.manifest else "all"
        assert repr(again.query(query)) == repr(r.query(query))

    counts = table.schema.get_field_index("count")
    edited = table.set_column(counts, table.field(counts), pa.array(table["count"].to_numpy() + 1))
    text = table.schema.metadata[b"dphist"].replace(b'":"1"', b'":"0.1"')  # the budget
    for changed in (edited, table.replace_schema_metadata(table.schema.metadata | {b"dphist": text})):
        pq.write_table(changed, copy)
        with pytest.raises(dphist.InputOutputError, match="damaged"):
            dphist.load(copy)


def keys_of(value):
    """Leaves out the keys that are names of columns, flags or parameters."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item)}
    if not isinstance(value, dict):
        return set()
    inner = [item for key, item in value.items() if key not in ("columns", "chosen", "parameters", "reading")]
    return set(value) | keys_of(inner)


@pytest.mark.parametrize("name", RELEASES)
def test_the_format_page_has_every_key_and_array_of_the_file(name, tmp_path):
    RELEASES[name]().save(tmp_path / "r.parquet")
    stored = json.loads(pq.read_metadata(tmp_path / "r.parquet").metadata[b"dphist"])
    names = keys_of(stored) | {array["name"] for array in stored.get("arrays", [])}
    page = re.sub(r"\d+", "0", (ROOT / "release" / "README.md").read_text())
    assert [name for name in names if re.sub(r"\d+", "0", f"`{name}`") not in page] == []


def test_a_release_records_how_it_was_made(ledger, tmp_path):
    dphist.release(ROWS, by=BY, where="id < 100", count="pay", epsilon=1, ledger=ledger).save(tmp_path / "r.parquet")
    stored = json.loads(pq.read_metadata(tmp_path / "r.parquet").metadata[b"dphist"])
    for manifest in (stored, dphist.load(tmp_path / "r.parquet").manifest):
        assert (manifest["where"], manifest["count"], manifest["unit"]["counted"]) == ("id < 100", "pay", True)
        assert manifest["created"] and manifest["version"]
    assert stored["format"] == 2 and "id < 100" in ledger.entries[0]["what"]

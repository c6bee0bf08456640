"""Times every method and command through every door, and lists the cases that are out of line.

    make wide WIDE="--sizes 2 4 6 --works release --methods auto php"

Every case goes to build/wide.csv. A time is in nanoseconds a cell, row or query.
"""

import argparse
import csv
import itertools
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

import dphist
from harness import ROOT, digits
from wide.doors import DOORS, Input, Job, build

KINDS, AXES, EPSILONS = ("sparse", "flat", "ramp"), (1, 2, 4), (0.001, 0.1, 1, 10)
# Go on one thread takes every combination of those, up to 10^6 cells. All else takes these.
SAMPLE = {(1, "sparse", 10), (2, "ramp", 0.001), (4, "flat", 0.1)}
# One method for each kind of interval. At 10^8 cells, only the first two are stored, or go through other doors.
STORED = ("laplace", "auto", "auto for ranges", "boost2", "privelet")
OUT_OF_LINE = 3


class Case(NamedTuple):
    work: str
    method: str
    size: int  # a power of ten
    door: str
    threads: int  # 0 for all
    axes: int
    kind: str
    epsilon: float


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


def write_rows(path: Path, size: int) -> None:
    """People with five rows each, on average, and eight attributes of ten values."""
    rng, rows = np.random.default_rng(size), 10**size
    columns = [rng.integers(0, rows // 5, rows), *np.minimum(rng.geometric(0.3, (8, rows)) - 1, 9)]
    np.savetxt(path, np.column_stack(columns), "%d", ",", header="id,a,b,c,d,e,f,g,h", comments="")


def steps(case: Case, folder: Path, queries: int) -> Iterator[tuple[str, str, str, Job, str]]:
    """Lists the work to time on one input: its name in the table, the method, the door's work, the job and a file."""
    methods = {kind: [m["name"] for m in listed] for kind, listed in dphist.info()["methods"].items()}
    base: Job = {"epsilon": case.epsilon, "delta": 1e-9, "threads": case.threads}
    sampled, huge, command = (case.axes, case.kind, case.epsilon) in SAMPLE, case.size > 6, case.door == "command"
    for method in [*methods["histogram"], "auto for ranges"]:
        if method.startswith("dpsense") or huge and case.door != "Go" and method not in STORED[:2]:
            continue
        job = base | {"method": method.split()[0]} | ({"workload": "ranges"} if "ranges" in method else {})
        yield "release", method, "release", job, "none"
        if sampled and method in STORED[: 2 if huge else None] and (case.axes == 2 or not huge):
            yield from ((f"write {kind}", method, "save", job, f"out.{kind}") for kind in ("csv", "parquet"))
            yield "open", method, "open", job, "out.parquet"
            yield "sums", method, "sums", job, str(queries)
            yield "intervals", method, "intervals", job, str(queries // (100 if "ranges" in method else 1))
            if method == "auto" and case.axes <= 2:
                yield "plot", method, "plot", job, "out.png"
            if method == "laplace" and command and not huge:
                yield from ((work, method, work, job, "none") for work in ("smooth", "evaluate"))
    if huge and case.door != "Go":
        return
    yield "whole counts", "laplace", "release", base | {"method": "laplace", "integer": True}, "none"
    for method in methods["stream"] if case.axes > 1 else []:
        yield "series", method, "series", base | {"method": method}, "none"
    if sampled and not huge:
        rows = base | {"inputs": [str(folder / "rows.csv")]}
        by = [f"{name}=0:10" for name in "abcdefgh"]
        for method in methods["marginals"]:
            yield (
                f"{case.axes}-way marginals",
                method,
                "marginals",
                rows | {"by": by, "ways": case.axes, "method": method},
                "none",
            )
        rows["by"] = by[: case.axes]
        yield "rows", "auto", "rows", rows, "none"
        yield "people", "auto", "rows", rows | {"user": "id", "max-rows": 3}, "none"
        yield "unknown categories", "laplace", "rows", rows | {"by": ["id=*", *by[: case.axes - 1]]}, "none"
        for method in ("dpsense", "dpsense-s"):
            yield "people", method, "rows", rows | {"user": "id", "method": method}, "none"
        if command:
            yield "inspect", "", "inspect", rows, "none"


def measure(options: argparse.Namespace, folder: Path) -> Iterator[tuple[Case, float]]:
    for size in options.sizes:
        if size <= 6:
            write_rows(folder / "rows.csv", size)
        for axes, kind in itertools.product(AXES, KINDS):
            if size > 6 and (axes, kind) not in {case[:2] for case in SAMPLE}:
                continue
            counts = counts_of(kind, size, axes)
            ends = np.random.default_rng(1).integers(0, np.array(counts.shape) + 1, (2, options.queries, axes))
            data = Input(counts, np.sort(ends, axis=0), folder)
            for door in options.doors:
                cases = [Case("", "", size, door, t, axes, kind, e) for t in options.threads for e in EPSILONS]
                every = door == "Go" and size <= 6
                yield from through_door(options, data, [c for c in cases if c[5:] in SAMPLE or every and c.threads])


def through_door(options: argparse.Namespace, data: Input, cases: list[Case]) -> Iterator[tuple[Case, float]]:
    if not cases:
        return
    door = DOORS[cases[0].door](data)
    for case in cases:
        for name, method, work, job, file in steps(case, data.folder, options.queries):
            if options.methods and method not in options.methods or options.works and name not in options.works:
                continue
            if (nanoseconds := door.time(work, job, data.folder / file)) is not None:
                elements = int(file) if work in ("sums", "intervals") else data.counts.size
                yield case._replace(work=name, method=method), nanoseconds / elements
    door.close()


def report(times: dict[Case, float]) -> None:
    groups = defaultdict(list)
    for case, nanoseconds in times.items():
        groups[case[:5]].append(nanoseconds)
    columns = sorted({key[2:] for key in groups}, key=lambda c: (list(DOORS).index(c[1]), -c[2], c[0]))
    for door, same_door in itertools.groupby(columns, lambda column: column[1]):
        shown = list(same_door)
        headings = [f"10^{size}, {'one thread' if threads else 'all'}" for size, _, threads in shown]
        print(f"\n## {door}: the median and the worst\n\n| work | {' | '.join(headings)} |\n|---|{'--:|' * len(shown)}")
        for row in sorted({key[:2] for key in groups if key[3] == door}):
            cells = (groups.get(row + column) for column in shown)
            texts = (f"{digits(statistics.median(c))}; {digits(max(c))}" if c else "" for c in cells)
            print(f"| {' '.join(row)} | {' | '.join(texts)} |")
    print(f"\n## Over {OUT_OF_LINE} times the median of the same work, size, door and threads\n")
    for case, nanoseconds in sorted(times.items()):
        if (ratio := nanoseconds / statistics.median(groups[case[:5]])) > OUT_OF_LINE:
            print("-", *case, f"{digits(nanoseconds)} ns, {ratio:.1f} times", sep=" ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2, 4, 6, 8], help="powers of ten")
    parser.add_argument("--doors", nargs="+", default=list(DOORS), choices=DOORS)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 0], choices=[1, 0], help="0 is all")
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--works", nargs="+", help="queries and output need release too")
    parser.add_argument("--queries", type=int, default=10**6)
    options, times = parser.parse_args(), {}
    print("back end:", dphist.info()["backend"])
    with tempfile.TemporaryDirectory() as scratch, open(ROOT / "build/wide.csv", "w", buffering=1) as file:
        build(Path(scratch))
        out = csv.writer(file)
        out.writerow([*Case._fields, "ns"])
        for case, times[case] in measure(options, Path(scratch)):
            out.writerow([*case, f"{times[case]:.4g}"])
    report(times)


if __name__ == "__main__":
    main()

"""Times every method and command through every door, and lists the cases that are out of line.

    make wide WIDE="--sizes 2 4 6 --works release --methods auto php"

Every case goes to build/wide.csv. A time is in nanoseconds a cell, row or query.
"""

import argparse
import csv
import itertools
import statistics
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import dphist
from harness import ROOT, digits
from wide.cases import AXES, EPSILONS, KINDS, SAMPLE, Case, steps
from wide.doors import DOORS, Input, build
from wide.inputs import counts_of, write_rows

OUT_OF_LINE = 3


def measure(options: argparse.Namespace, folder: Path) -> Iterator[tuple[Case, float]]:
    for size in options.sizes:
        if size <= 6:
            write_rows(folder, size)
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
        for name, method, work, job, file in steps(case, data, options.queries):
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
    parser.add_argument("--works", nargs="+", help="queries and output need the work before them too")
    parser.add_argument("--queries", type=int, default=10**6)
    options, times = parser.parse_args(), {}
    warnings.simplefilter("ignore", dphist.RowsWarning)  # the least inputs have too few people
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

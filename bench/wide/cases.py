"""What is timed on each input."""

from collections.abc import Iterator
from typing import NamedTuple

import dphist
from wide.doors import Input, Job

KINDS, AXES, EPSILONS = ("sparse", "flat", "ramp"), (1, 2, 4), (0.001, 0.1, 1, 10)
# Go on one thread takes every combination of those, up to 10^6 cells. All else takes these.
SAMPLE = {(1, "sparse", 10), (2, "ramp", 0.001), (4, "flat", 0.1)}
# One method for each kind of interval. At 10^8 cells, only the first two are stored, or go through other doors.
STORED = ("laplace", "auto", "auto for ranges", "boost2", "privelet")


class Case(NamedTuple):
    work: str
    method: str
    size: int  # a power of ten
    door: str
    threads: int  # 0 for all
    axes: int
    kind: str
    epsilon: float

    @property
    def sampled(self) -> bool:
        return (self.axes, self.kind, self.epsilon) in SAMPLE

    @property
    def huge(self) -> bool:
        return self.size > 6

    @property
    def job(self) -> Job:
        return {"epsilon": self.epsilon, "delta": 1e-9, "threads": self.threads}


class Step(NamedTuple):
    name: str  # in the report
    method: str
    work: str  # for the door
    job: Job
    file: str = "none"


def methods(kind: str) -> list[str]:
    return [method["name"] for method in dphist.info()["methods"][kind]]


def steps(case: Case, data: Input, queries: int) -> Iterator[Step]:
    """Lists the work to time on one input. Output and queries follow the release that they use."""
    for method in [*methods("histogram"), "auto for ranges"]:
        if method.startswith("dpsense") or case.huge and case.door != "Go" and method not in STORED[:2]:
            continue
        job = case.job | {"method": method.split()[0]} | ({"workload": "ranges"} if "ranges" in method else {})
        yield Step("release", method, "release", job)
        if case.sampled and method in STORED[: 2 if case.huge else None] and (case.axes == 2 or not case.huge):
            yield from uses_of_histogram(case, data, Step("release", method, "release", job), queries)
    if case.huge and case.door != "Go":
        return
    yield Step("release under ρ", "auto", "release", {"rho": case.epsilon**2 / 2, "threads": case.threads})
    for method in STORED[:2]:
        yield Step("whole counts", method, "release", case.job | {"method": method, "integer": True})
    if case.axes > 1:
        yield from (Step("series", method, "series", case.job | {"method": method}) for method in methods("stream"))
        yield Step("running totals", "", "series", case.job | {"cumulative": True})
    if case.sampled and not case.huge:
        rows = case.job | {"inputs": [str(data.folder / "rows.csv")]}
        by = [f"{name}=0:10" for name in "abcdefgh"]
        known = {"known": [str(data.folder / "totals.csv")], "impossible": ["a = 0 and b = 9"]}
        yield from marginals(rows | {"by": by, "ways": case.axes}, known)
        yield from histograms_of_rows(rows | {"by": by[: case.axes]}, known)
        yield Step("unknown categories", "laplace", "rows", rows | {"by": ["id=*", *by[: case.axes - 1]]})


def uses_of_histogram(case: Case, data: Input, release: Step, queries: int) -> Iterator[Step]:
    def use(name: str, work: str, file: str = "none") -> Step:
        return release._replace(name=name, work=work, file=file)

    yield use("write csv", "save", "out.csv")
    yield use("write parquet", "save", "out.parquet")
    yield use("open", "open", "out.parquet")
    yield use("sums", "sums", str(queries))
    yield use("intervals", "intervals", str(queries // (100 if "ranges" in release.method else 1)))
    if release.method == "auto" and case.axes <= 2:
        yield use("plot", "plot", "out.png")
    if case.huge or release.method not in STORED[:2]:
        return
    first, last = data.names[0], data.names[-1]
    questions: dict[str, Job] = {
        "subtotals": {"table": [first]},
        "shares": {"table": [first], "share": f"{last} >= 1"},
        "quantiles of an axis": {"quantile": [f"{first}@0.25,0.5,0.75"]},
        "cumulative sums": {"table": [first], "cumulative": first},
        "top ten": {"top": 10},
    }
    yield from (Step(name, release.method, "ask", question) for name, question in questions.items())
    yield use("synthetic rows", "sample", "sample.csv")
    if release.method == "laplace":
        yield use("smooth", "smooth")
        yield use("evaluate", "evaluate")


def marginals(job: Job, known: Job) -> Iterator[Step]:
    name = f"{job['ways']}-way marginals"
    for method in methods("marginals"):
        yield Step(name, method, "marginals", job | {"method": method})
        if method == "auto":
            yield Step(f"a table from {name}", method, "ask", {"table": list("abcd"[: job["ways"]])})
            yield Step(f"synthetic rows from {name}", method, "sample", job, "sample.csv")
    if job["ways"] > 1:
        yield Step(f"{name} with known totals", "auto", "marginals", job | known)


def histograms_of_rows(job: Job, known: Job) -> Iterator[Step]:
    user = {"user": "id"}
    variants: dict[str, Job] = {
        "rows": {},
        "people": user | {"max-rows": 3},
        "people, bound chosen": user,
        "people, distinct": user | {"distinct": True},
        "sum and mean": {"sum": ["pay=0:9000"], "mean": ["pay=0:9000"]},
        "sum and mean, limits chosen": {"sum": ["pay"], "mean": ["pay"]},
        "sum for each person": user | {"sum": ["pay"]},
        "quartiles": {"quantile": ["pay=0:9000@0.25,0.5,0.75"]},
        "weights": {"weight": "pay=9000"},
    }
    if len(job["by"]) > 1:
        variants["known totals"] = known
    yield from (Step(name, "auto", "rows", job | options) for name, options in variants.items())
    yield from (Step("people", method, "rows", job | user | {"method": method}) for method in ("dpsense", "dpsense-s"))
    yield Step("inspect", "", "inspect", job)

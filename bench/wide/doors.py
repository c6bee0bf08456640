"""The four interfaces, each able to time any kind of work.

The Go and C doors are programs. Their arguments are the .npy file of counts, that of the ranges' low and then high
ends, the number of ranges, and the shape. Each line of their input is the work, a job and a path, with tabs between.
For sums and intervals, the path's name is how many ranges to take; for ask, the job is a question. They answer with
nanoseconds, or the Go door with "refused" for a release that would not fit in memory.
"""

import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

import dphist
from harness import ROOT, run

Job = dict[str, Any]


@dataclass
class Input:
    """An array of counts and some ranges of it, in memory and in a folder."""

    counts: npt.NDArray[np.int64]
    ends: npt.NDArray[np.int64]
    folder: Path

    def __post_init__(self) -> None:
        np.save(self.folder / "counts.npy", self.counts)
        np.save(self.folder / "ends.npy", self.ends)

    @property
    def names(self) -> list[str]:
        """The names that a release gives the axes of an array."""
        return ["bin"] if self.counts.ndim == 1 else [f"axis{a}" for a in range(self.counts.ndim)]


# Work that only the command has.
COMMAND_ONLY = ("smooth", "evaluate", "inspect")


def least_time(work: Callable[[], object]) -> int:
    """Repeats work for 30 ms, as the other doors do."""
    times: list[int] = []
    spent = 0
    while spent < 30e6:
        start = time.perf_counter_ns()
        work()
        times.append(time.perf_counter_ns() - start)
        spent += times[-1]
    return min(times)


class Door:
    def __init__(self, data: Input) -> None:
        self.data = data

    def time(self, work: str, job: Job, path: Path) -> int | None:
        """Returns None for work that the door lacks or refuses. Output and queries use the last release."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class Program(Door):
    name: str

    def __init__(self, data: Input) -> None:
        files = [data.folder / name for name in (self.name, "counts.npy", "ends.npy")]
        words = [str(word) for word in (*files, data.ends.shape[1], *data.counts.shape)]
        self.process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def time(self, work: str, job: Job, path: Path) -> int | None:
        if work in COMMAND_ONLY:
            return None
        assert self.process.stdin and self.process.stdout
        print(work, json.dumps(job), path, sep="\t", file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        return None if answer == "refused\n" else int(answer)

    def close(self) -> None:
        self.process.communicate()


class Go(Program):
    name = "go-door"


class C(Program):
    name = "c-door"


class Python(Door):
    def time(self, work: str, job: Job, path: Path) -> int | None:
        options = {key.replace("-", "_"): value for key, value in job.items()}
        inputs, data = options.pop("inputs", None), self.data

        def release() -> None:
            self.last: Any = dphist.release(data.counts, **options)

        def marginals() -> None:
            self.last = dphist.marginals(inputs, **options)

        works: dict[str, Callable[[], object]] = {
            "release": release,
            "series": lambda: dphist.Stream.run(data.counts, **options),
            "rows": lambda: dphist.release(inputs, **options),
            "marginals": marginals,
            "ask": lambda: self.last.table(job.get("table", []), **{key: job[key] for key in job if key != "table"}),
            "sample": lambda: self.last.sample(data.counts.size, path=path),
            "save": lambda: self.last.save(path),
            "open": lambda: dphist.load(path),
            "plot": lambda: self.last.plot(path),
            "sums": lambda: self.last.range_counts(*data.ends[:, : int(path.name)]),
            "intervals": lambda: self.last.range_intervals(*data.ends[:, : int(path.name)]),
        }
        return least_time(works[work]) if work in works else None


class Command(Door):
    """Times whole commands, so start-up, reading and writing count in each."""

    def time(self, work: str, job: Job, path: Path) -> int | None:
        folder = self.data.folder
        (folder / "job.json").write_text(json.dumps(job))
        counts, stored, spec = folder / "counts.npy", folder / "out.parquet", ["--spec", folder / "job.json"]
        if work == "ask":
            flags = [f"--{key}={','.join(value) if isinstance(value, list) else value}" for key, value in job.items()]
            words = ["query", stored, *flags, "--threads", self.threads, "-o", folder / "answers.csv"]
            return least_time(lambda: run(ROOT / "build/dphist", *words))
        self.threads: int = job["threads"]
        query = ["query", stored, "--threads", self.threads]
        if work == "intervals":
            self.write_queries(folder / "queries.txt", int(path.name))
        commands: dict[str, list[object]] = {
            "release": ["release", counts, *spec, "-o", folder / "out.npy"],
            "series": ["stream", "run", counts, *spec, "-o", folder / "out.npy"],
            "rows": ["release", *spec, "-o", folder / "rows.parquet"],
            "marginals": ["marginals", *spec, "-o", stored],
            "sample": ["sample", stored, "-n", self.data.counts.size, "-o", path],
            "save": ["release", counts, *spec, "-o", path],
            "open": [*query, "all"],
            "plot": [*query, "--plot", path, "-o", folder / "out.npy"],
            "intervals": [*query, "--from", folder / "queries.txt", "-o", folder / "answers.csv"],
            "smooth": ["smooth", stored, "--threads", job["threads"], "-o", folder / "out.npy"],
            "evaluate": ["evaluate", counts, *spec, "--trials", 1],
            "inspect": ["inspect", *job.get("inputs", [])],
        }
        return least_time(lambda: run(ROOT / "build/dphist", *commands[work])) if work in commands else None

    def write_queries(self, path: Path, n: int) -> None:
        ends = self.data.ends[:, :n]
        line = " and ".join(f"{name} >= %d and {name} < %d" for name in self.data.names)
        np.savetxt(path, ends.transpose(1, 2, 0).reshape(ends.shape[1], -1), fmt=line)


DOORS: dict[str, type[Door]] = {"Go": Go, "C": C, "Python": Python, "command": Command}


def build(folder: Path) -> None:
    run("go", "build", "-o", folder / Go.name, "./bench/wide/door")
    library = [f"-L{ROOT}/build", f"-Wl,-rpath,{ROOT}/build", "-ldphist"]
    run("cc", "-O2", "-Wall", "-Werror", "-Icgo", "-o", folder / C.name, "bench/wide/door.c", *library)

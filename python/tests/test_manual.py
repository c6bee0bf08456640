"""Runs the shell and Python blocks of the manual as they are written, each page in an empty folder.

A shell block must succeed, unless it ends with the comment "# exit status N". Each line of a text block must be in the
output of the block before it: exactly after a dry run, and otherwise but for its numbers. Each line of a block of Go, C
or YAML must be in one of the examples, which are run themselves.
"""

import contextlib
import io
import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT

import dphist

# Noise alone brings a warning about once in 10,000 side cells.
pytestmark = pytest.mark.filterwarnings("ignore::dphist.RowsWarning")

MANUAL = sorted(str(page.relative_to(ROOT)) for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
# These need a card, a cluster or the peers.
NOT_RUN = {"docs/beam.md", "docs/gpu.md", "docs/speed.md"}
# These have tests of their own below, which also check the results.
CHECKED = {"README.md", "docs/choosing.md", *(page for page in MANUAL if "tutorials" in page)}

# Go needs the module, so it runs in the clone. Building, installing and testing are steps of their own.
TOOLS = """
go() { [[ $1 != run ]] || command go -C "$CLONE" "$@"; }
make() { :; }
pip() { :; }
"""
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    for folder in ("examples", "build"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLONE", str(ROOT))
    monkeypatch.setenv("PATH", str(ROOT / "build"), prepend=os.pathsep)


def shell(code):
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", TOOLS + code], capture_output=True, text=True, timeout=300)
    expected = re.search(r"# exit status (\d+)\n\Z", code)
    assert done.returncode == (int(expected[1]) if expected else 0), code + done.stderr
    return done.stdout + done.stderr


def lines(text, exact=True):
    if not exact:
        text = re.sub(r" *-?\d+(\.\d+)?", "0", text)
    return {line.strip() for line in text.splitlines()} - {"", "…"}


def is_excerpt(code, language):
    return any(lines(code) <= lines(example.read_text()) for example in ROOT.glob(f"examples/**/*.{language}"))


def follow(page):
    """Runs a page, and returns the variables of its Python."""
    variables, output, exact = {}, "", False
    for language, code in BLOCK.findall((ROOT / page).read_text()):
        if language == "sh":
            output, exact = shell(code), "--dry-run" in code or "dphist inspect" in code
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, page, "exec"), variables)
            output, exact = printed.getvalue(), "forecast" in code
        elif language == "text":
            assert not lines(code, exact) - lines(output, exact), output
        elif language == "csv":  # random rows, under a header that is not
            assert code.splitlines()[0] in output.splitlines()
        else:
            assert is_excerpt(code, language), f"{page} has a block that nothing runs:\n{code}"
    return variables


def sums(path, *columns):
    return pd.read_csv(path).groupby(list(columns))["count"].sum().to_dict()


def is_png(path):
    return Path(path).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", MANUAL)
def test_page_opens_with_an_example(page):
    opening = (ROOT / page).read_text().split("\n## ")[0]
    assert re.search(r"^```(sh|python)$", opening, re.M)


@pytest.mark.parametrize("page", sorted(set(MANUAL) - NOT_RUN - CHECKED))
def test_page_runs(page):
    follow(page)


def test_readme():
    follow("README.md")
    assert dphist.load("health.parquet").shape == (3,) and is_png("ages.png")


def test_choosing():
    follow("docs/choosing.md")

    def error(**budget):
        return dphist.forecast(20, **budget)["error"]["cell"]

    wins = [k for k in range(1, 20) if error(rho=0.024 / k) < error(epsilon=1 / k, method="laplace")]
    assert wins == list(range(11, 20))


# Each bound on noise below is over 20 times its scale, or 8 deviations of a sum, and so fails under once in 10⁶ runs.


def test_census():
    follow("docs/tutorials/census.md")
    cells, people = pd.read_csv("cells.csv")["count"], pd.read_csv("census.csv")
    assert len(cells) == 75 and cells.dtype.kind == "i" and cells.min() >= 0
    assert sums("districts.csv", "district", "health") == sums("cells.csv", "district", "health")
    assert sums("regions.csv", "region") == sums("districts.csv", "region")
    assert sums("regions.csv", "region") == pytest.approx(people["region"].value_counts().to_dict(), abs=200)
    assert sums("tenure-health.csv", "tenure") == sums("tenure-sex.csv", "tenure")
    assert sums("tenure-sex.csv", "tenure") == pytest.approx(people["tenure"].value_counts().to_dict(), abs=400)
    assert is_png("districts.png")
    rows = pd.read_csv("synthetic.csv")
    assert len(rows) == 200_000 and not {"[0,5)", "[15,20)"} & set(rows.query("status == 'Married'")["age"])


def test_revenue():
    follow("docs/tutorials/revenue.md")
    orders, revenue = pd.read_csv("orders.csv"), pd.read_csv("revenue.csv")
    months = orders.groupby(orders["day"].str[:7])
    assert revenue["price_sum"].sum() == pytest.approx(orders["price"].sum(), rel=0.25)
    assert list(revenue["price_p50"]) == pytest.approx(list(months["price"].median()), abs=15)
    assert sums("customers.csv", "day") == pytest.approx(months["customer"].nunique().to_dict(), abs=1500)
    assert dphist.Ledger("shop.ledger").left == {"epsilon": 0} and is_png("revenue.png")


def test_weekly():
    follow("docs/tutorials/weekly.md")
    assert dphist.Ledger("quarter.ledger").left == {"rho": 0}
    visits = pd.read_csv("visits.csv")

    def patients(before):
        return visits[visits["day"] < before].groupby("clinic")["patient"].nunique().to_dict()

    assert sums("week1.csv", "clinic") == pytest.approx(patients("2024-01-08"), abs=100)
    assert sums("so-far3.csv", "clinic") == pytest.approx(patients("2024-01-22"), abs=50)
    assert Path("week1.csv").read_text() == Path("again.csv").read_text()
    weeks = [pd.read_csv(f"week{week}.csv")["count"].sum() for week in range(1, 14)]
    assert list(pd.read_csv("all-clinics.csv")["count"]) == pytest.approx(weeks)


def test_heat_map():
    page = follow("docs/tutorials/heat-map.md")
    assert page["image"].shape == (80, 120) and len(pd.read_csv("map.csv")) == 80 * 120 and is_png("map.png")
    assert page["ledger"].left == {"epsilon": 0.5}
    truth = len(page["people"].query("health == 'Poor' and east < 20 and north < 15"))
    assert page["harbour"].count == pytest.approx(truth, abs=800)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()).lower(), re.M)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_links_lead_somewhere():
    folders = [folder for folder in ROOT.iterdir() if folder.name != "build" and not folder.name.startswith(".")]
    for page in [*ROOT.glob("*.md"), *(page for folder in folders for page in folder.glob("**/*.md"))]:
        for path, anchor in re.findall(r"""(?:\]\(|src=")(?!https?:)([^)"#\s]*)#?([^)"\s]*)""", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page} links to {path}#{anchor}"


def test_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in MANUAL if f"]({page})" not in readme] == ["README.md"]

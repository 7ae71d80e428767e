"""Every table in the docs is what its record says today."""

import ast
import json
import re
import shutil
from pathlib import Path

import pytest

from artstyle.evaluate.results import by_experiment, recorded
from artstyle.reproduction import PAPERS
from artstyle.scoreboard import summary

NOTEBOOKS = Path(__file__).resolve().parent.parent / "nbs"


def cells(path):
    """Each code cell's source, and the Markdown stored as its output."""
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            stored = ("".join(output.get("data", {}).get("text/markdown", [])) for output in cell["outputs"])
            yield "".join(cell["source"]), "\n".join(stored)


def rows(markdown):
    lines = (line for line in markdown.replace("’", "'").splitlines() if line.startswith("|"))  # noqa: RUF001
    return [re.sub(r"[\s\\]", "", line) for line in lines if re.search(r"\d", line)]


def from_records(stored):
    return bool(rows(stored)) and bool(re.search("Recorded run|Computed from", stored))


PAGES = [path for path in sorted(NOTEBOOKS.rglob("*.ipynb")) if any(from_records(stored) for _, stored in cells(path))]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_a_pages_tables_agree_with_the_records(path):
    """Runs the page's definitions and its tables, and nothing that trains or draws."""
    names, shown = {"__name__": __name__}, []
    for source, stored in cells(path):
        if "DATA, SCALE, SETTINGS =" in source:  # a live run on the studio leaves the recorded one on show
            ours = names.get("met") or recorded(path.stem)
            main = by_experiment(ours)["main"]
            names |= {"shown": ours, "found": by_experiment(ours), "record": main, "mine": main}
        elif from_records(stored) or re.match(
            r"#\| (export|hide)|from |import |found = |#\| echo: false\nours", source
        ):
            *steps, last = ast.parse(source).body
            shown.clear()
            if from_records(stored) and isinstance(last, ast.Expr):
                last = ast.parse(f"display({ast.unparse(last)})").body[0]
            elif isinstance(last, ast.Expr):
                last = ast.parse("pass").body[0]
            names["display"] = shown.append
            exec(compile(ast.Module([*steps, last], []), path.name, "exec"), names)
            if from_records(stored):
                assert rows("\n".join(getattr(each, "markdown", None) or each.data for each in shown)) == rows(stored)


def test_the_pages_are_found_and_the_readme_shows_the_scoreboard(root):
    assert {*PAPERS, "index", "scoreboard", "benchmarks", "classifier", "ready-models"} <= {path.stem for path in PAGES}
    assert rows(summary().markdown) == rows((root / "README.md").read_text("utf-8"))


def test_the_front_pages_links_lead_somewhere(root):
    for page in ("README.md", "CONTRIBUTING.md"):
        links = re.findall(r'(?:\]\(|src=")([^)"#:]+)[)"#]', (root / page).read_text("utf-8"))
        assert len(links) > 10 and [link for link in links if not (root / link).exists()] == []


def test_a_readers_run_stands_beside_ours(cli, root, tmp_path):
    (folder := tmp_path / "runs" / "stacking" / "mine").mkdir(parents=True)
    assert cli("scoreboard", "runs").returncode == 2
    record = json.loads(next((root / "data/results/stacking").glob("*/main.json")).read_text("utf-8"))
    record["data"]["name"], record["settings"]["trees"] = "<b>my paintings", 7
    record["results"]["scores"]["Forest, validation rows"]["accuracy"] = {"value": 0.123, "low": 0.1, "high": 0.2}
    (folder / "main.json").write_text(json.dumps(record), "utf-8")
    page = Path(cli("scoreboard", "runs").stdout.strip()).read_text("utf-8")
    assert "12.3 (10.0–20.0)" in page and "--set trees=7" in page and "<b>my" not in page
    assert page.count("Yours: leak-free") == 1 and "best-artworks (8,355 pictures)" in page
    shutil.copy(root / "README.md", folder / "main.json")
    assert "not a whole result record" in cli("scoreboard", "runs").stderr

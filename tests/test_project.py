"""Rules that hold the repository together."""

import ast
import json
import re

from artstyle.apply.fieldwork import field_table
from artstyle.apply.study import artist_table, style_table
from artstyle.evaluate.results import recorded
from artstyle.papers import enaet, mcsnet, saff, stacking

LAYERS = [
    {"errors", "progress", "storage", "devices"},
    {"data"},
    {"learn", "evaluate"},
    {"papers", "apply"},
    {"reproduction"},
    {"cli"},
]


def test_imports_run_one_way(root):
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    for path in (root / "artstyle").rglob("[!_]*.py"):
        here = path.relative_to(root / "artstyle").with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("artstyle."):
                there = node.module.split(".")[1]
                allowed = (
                    height[there] < height[here] or (there == here != "papers") or height[here] == 0 == height[there]
                )
                assert allowed, f"{path} imports {node.module}"


def test_stored_outputs_hold_no_path_warning_or_progress_bar(root):
    for path in (root / "nbs").rglob("*.ipynb"):
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            for output in cell.get("outputs", []):
                assert output["output_type"] != "error" and output.get("name") != "stderr", path
                text = json.dumps([output.get("text"), [v for k, v in output.get("data", {}).items() if "text" in k]])
                assert not re.search(r"/(tmp|home|root|work|Users)/|Warning|it/s", text), path


def table_rows(markdown):
    rows = [re.sub(r"[\s\\]", "", line).replace("’", "'") for line in markdown.splitlines() if line.startswith("|")]  # noqa: RUF001
    return {row for row in rows if re.search(r"\d", row)}


def test_the_readme_and_the_notebooks_show_the_records(root):
    headlines = [
        (f"papers/{p.PAPER.name}", p.headline(recorded(p.PAPER.name))) for p in (stacking, saff, mcsnet, enaet)
    ]
    headlines += [("apply/classifier", artist_table()), ("apply/classifier", style_table())]
    for notebook, exhibit in [*headlines, ("apply/recognizer", field_table())]:
        wanted = table_rows(exhibit.markdown)
        cells = json.loads((root / "nbs" / f"{notebook}.ipynb").read_text("utf-8"))["cells"]
        stored = [
            "".join(o.get("data", {}).get("text/markdown", [])) for cell in cells for o in cell.get("outputs", [])
        ]
        assert wanted and wanted <= table_rows("\n".join(stored))
        assert wanted <= table_rows((root / "README.md").read_text("utf-8"))

"""Rules that hold the repository together."""

import ast
import json
import re
import sys
from configparser import ConfigParser
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

LAYERS = [
    {"errors", "progress", "storage", "processes", "devices"},
    {"data"},
    {"learn", "evaluate"},
    {"papers", "apply"},
    {"reproduction"},
    {"scoreboard"},
    {"cli"},
]


def imports(root):
    """Each module's name, and the whole name of each module that it imports."""
    for path in (root / "artstyle").rglob("[!_]*.py"):
        name = ".".join(path.relative_to(root).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield name, resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
            elif isinstance(node, ast.Import):
                yield from ((name, each.name) for each in node.names)


def test_imports_run_one_way(root):
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    inner = [(name, other) for name, other in imports(root) if other.startswith("artstyle.")]
    assert ("artstyle.papers.saff", "artstyle.learn.training") in inner
    for name, other in inner:
        here, there = name.split(".")[1], other.split(".")[1]
        allowed = height[there] < height[here] or there == here != "papers" or height[here] == 0 == height[there]
        assert allowed, f"{name} imports {other}"


def test_the_requirements_are_what_the_package_imports(root):
    (settings := ConfigParser()).read(root / "settings.ini")
    required = {re.match(r"[\w-]+", line)[0] for line in settings["DEFAULT"]["requirements"].split()}
    modules = {other.split(".")[0] for _, other in imports(root)} - {*sys.stdlib_module_names, "artstyle"}
    modules -= {"IPython", "starlette"}  # met only in a notebook; FastAPI's own
    owners = packages_distributions()
    imported = {owners[module][0].lower().replace("_", "-") for module in modules - {"pyvips"}} | {"pyvips"}
    assert imported == required - {"onnxscript", "tabulate", "torchvision", "httpcore2"}  # which other libraries use


def test_stored_outputs_hold_no_path_warning_or_progress_bar(root):
    for path in (root / "nbs").rglob("*.ipynb"):
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            for output in cell.get("outputs", []):
                assert output["output_type"] != "error" and output.get("name") != "stderr", path
                text = json.dumps([output.get("text"), [v for k, v in output.get("data", {}).items() if "text" in k]])
                assert not re.search(r"/(tmp|home|root|work|Users)/|Warning|it/s", text), path

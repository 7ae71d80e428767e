"""The commands of the README and the how-tos, run as they stand on small collections."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SHORT_RUNS
from visitors import jpeg, photo_of, serving

from artstyle.data.datasets import load_collection, samples
from artstyle.reproduction import load_paper

pytestmark = pytest.mark.slow


@pytest.fixture
def blocks(root):
    def of(page, language):
        cells = json.loads((root / "nbs" / f"{page}.ipynb").read_text("utf-8"))["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)

    return of


def found(text):
    """`text` with the folder that each … stands for."""
    return re.sub(r"[\w/-]+…", lambda match: str(next(Path().glob(match[0].replace("…", "*")))), text)


def commands(scripts, start="artstyle"):
    lines = [line for script in scripts for line in script.replace("\\\n", "").splitlines() if line.startswith(start)]
    assert lines
    return (shlex.split(found(line), comments=True)[1:] for line in lines)


def follow(cli, blocks, page):
    for words in commands(blocks(page, "sh")):
        if words[0] != "serve":
            assert (done := cli(*words)).returncode == 0, done.stderr
    for script in blocks(page, "python"):
        exec(found(script), {})


@pytest.fixture
def few(folders):
    for path in [path for folder in folders.iterdir() for path in sorted(folder.iterdir())[4:]]:
        path.unlink()
    return folders


def test_the_readme(cli, blocks, root, few, tmp_path, capfd):
    shutil.copytree(samples().root, tmp_path / "artstyle/resources/samples")
    follow(cli, blocks, "index")
    assert capfd.readouterr().out.count(" 007 ") == 4
    assert all(code in (root / "README.md").read_text("utf-8") for code in blocks("index", "(?:sh|python)"))


def test_training(cli, blocks, few, tmp_path):
    for name in ("scans", "other-paintings"):
        shutil.copytree(few, tmp_path / name)
    rows = [f"{path},{path.parent.name},{number % 4}" for number, path in enumerate(sorted(few.glob("*/*")))]
    (tmp_path / "catalogue.csv").write_text("\n".join(["image,style,artist", *rows]), "utf-8")
    follow(cli, blocks, "howto/train")
    assert (tmp_path / "answers.csv").read_text("utf-8").count("\n") == 13


def test_the_guide(cli, blocks, program, tmp_path, capfd):
    for folder in ("scans", "photos"):
        (tmp_path / folder).mkdir()
    shutil.copy(samples().paths[6], tmp_path / "scans")
    (tmp_path / "photos/first.jpg").write_bytes(jpeg(photo_of((6, 300, 200, 600))))
    (tmp_path / "catalogue.csv").write_text(
        re.search(r"id,image.*\n.*\n", "".join(blocks("howto/guide", "")))[0], "utf-8"
    )
    follow(cli, blocks, "howto/guide")
    assert "'id': '1995.10'" in capfd.readouterr().out
    with serving(program, "guide") as address:  # on a free port, and for this machine alone
        assert address.startswith("http://127.0.0.1:")


def test_a_paper_on_ones_own_pictures(cli, blocks, folders, tmp_path, capfd):
    shutil.copy(min((folders / "007").iterdir()), tmp_path / "unknown.jpg")
    follow(cli, blocks, "howto/own-pictures")
    assert capfd.readouterr().out.strip() in {folder.name for folder in folders.iterdir()}


def test_each_paper_in_full(cli, blocks, works, tmp_path, monkeypatch, torchrun):
    """The studio stands in for each data set, and every command is cut down to a few small steps."""
    monkeypatch.setenv("ARTSTYLE_DATA", str(tmp_path / "data"))
    for name in ("best-artworks", "met", "wikiart"):
        (tmp_path / "data" / name).mkdir(parents=True)
        shutil.copy(works, tmp_path / "data" / name / "catalogue.csv")
    papers = []
    for words in commands(blocks("howto/gpu", "sh"), "artstyle reproduce"):
        papers.append(paper := load_paper(words[1]))
        short = [f"--set={key}={value}" for key, value in SHORT_RUNS.items() if hasattr(paper.scales["smoke"], key)]
        assert "paper" in words and (done := cli(*words, "--scale", "smoke", *short)).returncode == 0, done.stderr
    assert len(papers) == 4
    (words,) = commands(blocks("howto/gpu", "sh"), "torchrun")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([*torchrun, *words, "--scale", "smoke", *short], check=True)
    (words,) = commands(blocks("howto/gpu", "sh"), "artstyle scoreboard")
    assert Path(cli(*words).stdout.strip()).read_text("utf-8").count("Yours: the paper") == 7


def test_a_fifth_paper(blocks, checkout, monkeypatch):
    monkeypatch.chdir(checkout)
    notebook = json.loads((path := Path("nbs/reproduction.ipynb")).read_text("utf-8"))
    path.write_text(json.dumps(notebook).replace('\\"enaet\\")', '\\"enaet\\", \\"probe\\")'), "utf-8")
    sources = ["#| default_exp papers.probe", *blocks("howto/new-paper", "python")]
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook["cells"] = [code | {"source": source, "id": str(place)} for place, source in enumerate(sources)]
    Path("nbs/papers/probe.ipynb").write_text(json.dumps(notebook), "utf-8")
    tools, here = Path(sys.executable).parent, os.environ | {"PYTHONPATH": str(checkout)}
    subprocess.run([tools / "nbdev-export"], check=True)  # the last step of `make export`
    said = [
        subprocess.check_output([tools / "artstyle", *w], env=here, text=True)
        for w in commands(blocks("howto/new-paper", "sh"))
    ]
    assert len(said[1].splitlines()) == len(load_collection("samples"))
    assert "artstyle reproduce probe --data studio" in Path(said[2].strip()).read_text("utf-8")

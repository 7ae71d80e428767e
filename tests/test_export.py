"""An exported file, run by the page's own example with ONNX Runtime alone, answers as `predict` does."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from artstyle.apply.predict import load_model, predict
from artstyle.data.datasets import samples
from artstyle.reproduction import load_paper_model, reproduce

pytestmark = pytest.mark.slow

SHORT = {
    "stacking": {"epochs": 1, "trees": 5},
    "saff": {"epochs": 1, "max_works": 8, "variants": 5, "repeats": 1},
    "mcsnet": {"epochs": 1, "max_pictures": 60},
    "enaet": {"epochs": 1, "steps": 20, "baseline_epochs": 1},
}


def exported(cli, root, folder, model, *options):
    """The probabilities of the file, and those of `predict` for its five likeliest classes."""
    assert cli("export", model, "--out", "style.onnx", *options).returncode == 0
    assert str(root).encode() not in (folder / "style.onnx").read_bytes()
    cells = json.loads((root / "nbs/apply/export.ipynb").read_text("utf-8"))["cells"]
    (example,) = re.findall(r"```python\n(.*?)```", "".join("".join(cell["source"]) for cell in cells), re.S)
    Image.open(samples().paths[6]).save(folder / "picture.jpg")
    more = (
        "assert len(session.run(None, {name: batch.repeat(3, 0) for name, batch in feed.items()})[0]) == 3\n"
        "import sys; assert 'torch' not in sys.modules; print(json.dumps(probabilities[0].tolist()))"
    )
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", example + more], text=True).splitlines()[-1])
    (answer,) = predict(folder / "picture.jpg", judge := load_model(model, loader=load_paper_model))
    return np.array([(theirs[judge.classes.index(each["label"])], each["probability"]) for each in answer["top"]]).T


@pytest.mark.parametrize(("options", "tolerance"), [((), 0.05), (("--int8",), 0.25)])
def test_a_ready_model(cli, root, tmp_path, options, tolerance):
    theirs, ours = exported(cli, root, tmp_path, "style", *options)
    assert theirs.argmax() == 0 and np.abs(theirs - ours).max() < tolerance
    assert ((tmp_path / "style.onnx").stat().st_size < 200e6) == bool(options)


@pytest.mark.parametrize("paper", SHORT)
def test_a_papers_model(cli, root, tmp_path, folders, paper):
    done = reproduce(paper, folders if paper in ("stacking", "enaet") else "studio", "smoke", settings=SHORT[paper])
    theirs, ours = exported(cli, root, tmp_path, done.folders[0] / "model", *["--int8"] * (paper == "enaet"))
    assert np.abs(theirs - ours).max() < 0.05


def test_only_an_onnx_file_is_replaced(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("export", "style", "--out", "notes.txt").returncode == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"

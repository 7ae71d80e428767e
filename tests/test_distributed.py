"""Two processes, started by torchrun, beside one."""

import json
import os
import subprocess
import sys

import pytest
import torch
from conftest import SHORT_RUNS

from artstyle.apply.predict import predict
from artstyle.reproduction import load_paper_model

pytestmark = pytest.mark.slow


def test_two_processes_do_what_one_does(root, folders, tmp_path, torchrun):
    for name, launcher in {"alone": [sys.executable], "two": torchrun}.items():
        (tmp_path / name).mkdir()
        own_cache = os.environ | {"ARTSTYLE_CACHE": str(tmp_path / name / "cache")}
        subprocess.run([*launcher, root / "tests/team.py", folders, tmp_path / name], env=own_cache, check=True)
    alone, first, second = (torch.load(tmp_path / name) for name in ("alone/0.pt", "two/0.pt", "two/1.pt"))

    for seen in (first, second):
        torch.testing.assert_close(seen["trainings"], alone["trainings"], atol=2e-3, rtol=1e-3)
        torch.testing.assert_close(seen["probabilities"], alone["probabilities"], atol=1e-3, rtol=0)
        torch.testing.assert_close(seen["resumed"]["again"], seen["resumed"]["whole"], atol=0, rtol=0)
        assert seen["resumed"]["calls"] == 5  # the second epoch alone
    torch.testing.assert_close(first["trainings"], second["trainings"], atol=0, rtol=0)
    assert sorted(first["computed"] + second["computed"]) == list(range(42)) and len(second["computed"]) >= 20


def test_every_paper_runs_and_one_process_writes(program, works, tmp_path, torchrun, empty_cache):
    short = [f"--set={key}={value}" for key, value in SHORT_RUNS.items()]
    words = ["reproduce", "--data", works, "--scale", "smoke", "--device", "cpu", "--out", tmp_path / "out", *short]
    done = subprocess.run([*torchrun, "--no-python", program, *words], stdout=subprocess.PIPE, text=True, check=True)
    assert done.stdout.splitlines() == [str(tmp_path / "out" / "report.html")]
    for paper in ("stacking", "saff", "mcsnet", "enaet"):
        (path,) = (tmp_path / "out" / paper).glob("*/main.json")
        record = json.loads(path.read_text("utf-8"))
        results = record["results"]
        assert record["machine"]["processes"] == 2
        assert all(torch.tensor(said).shape[-1] == len(results["truth"]) for said in results["predictions"].values())
    pictures = [works.parent / name for name in results["images"]]
    found = predict(pictures, path.parent / "model", device="cpu", loader=load_paper_model)
    assert [line["label"] for line in found] == [results["classes"][k] for k in results["predictions"]["EnAET"]]


def test_train_shares_the_describing(program, folders, tmp_path, torchrun, empty_cache):
    words = ["train", folders, "--preset", "fast", "--device", "cpu", "--out", tmp_path / "model"]
    done = subprocess.run([*torchrun, "--no-python", program, *words], capture_output=True, text=True, check=True)
    assert done.stdout.count("report.html") == 1 and "0/42" in done.stderr  # of 42 pictures and their worn copies
    assert next(predict(min((folders / "007").iterdir()), tmp_path / "model"))["label"] == "007"

import os
import re
import shutil
import subprocess
import sys

import pytest
import torch

from artstyle.evaluate.results import load_record

TINY = ["stacking", "--scale", "smoke", "--set", "sizes=64,64,64", "--set", "epochs=2", "--set", "trees=10"]


@pytest.mark.parametrize(
    ("words", "cause", "remedy"),
    [
        ("--data nowhere", "no folder or file 'nowhere'", "ARTSTYLE_DATA"),
        ("--data .", "holds no pictures", "give a folder"),
        ("stackign", "no paper 'stackign'", "stacking"),
        ("stacking --scale huge", "no scale 'huge'", "laptop"),
        ("stacking --experiment other", "no experiment 'other'", "out-of-fold"),
        ("stacking --set epoch=3", "no setting 'epoch'", "epochs"),
        ("stacking --set epochs=many", "epochs=many", "integer"),
        ("stacking --set rate=nan", "rate=nan", "it was"),
        ("stacking --set meta_rows=test", "meta_rows=test", "'valid'"),
        ("stacking --set label=painter", "no column called painter", "found: id, image"),
        ("stacking --set backbones=a,b,c", "no backbone 'a'", "resnet50"),
        ("stacking --data samples", "fewer than two", "two or more"),
        ("--device tpu", "no device 'tpu'", "cpu"),
        ("--seed -1", "seed -1", "from 0"),
        ("--colour", "--colour", "--help"),
    ],
)
def test_unusable_input_gets_one_line_and_status_2(cli, words, cause, remedy):
    done = cli("reproduce", *words.split())
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert cause in line and remedy in line


def test_an_output_folder_that_cannot_be_made_is_refused_before_training(cli, tmp_path):
    (tmp_path / "taken").write_text("mine")
    done = cli("reproduce", "--out", "taken")
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert (tmp_path / "taken").read_text() == "mine"


def test_missing_weights_are_never_replaced_by_random_ones(program, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = subprocess.run([program, "reproduce", "stacking"], cwd=tmp_path, env=offline, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "efficientnet_b4" in line and "connect" in line
    assert not list(tmp_path.rglob("*.json"))


def test_unreadable_pictures_are_named_counted_and_left_out(cli, folders, tmp_path):
    whole = next((folders / "007").iterdir())
    (folders / "007" / "half.png").write_bytes(whole.read_bytes()[:5000])
    shutil.copy(whole, folders / "no class.png")
    done = cli("reproduce", *TINY, "--data", folders, "--out", "out")
    assert done.returncode == 1
    assert done.stdout.strip() == str(tmp_path / "out" / "report.html")
    assert "007/half.png" in done.stderr

    (path,) = tmp_path.glob("out/stacking/*/main.json")
    record, page = load_record(path), (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (record.data["pictures"], list(record.data["unreadable"]), record.data["unlabelled"]) == (
        42,
        ["007/half.png"],
        1,
    )
    assert record["classes"] == sorted(folder.name for folder in folders.iterdir() if folder.is_dir())
    assert str(tmp_path) not in path.read_text()
    assert "007/half.png" in page and "These pictures are generated" not in page
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^#"]+)"', page)} == {"data:"}


def test_a_killed_run_resumes(program, folders, empty_cache, tmp_path):
    command = [program, "reproduce", *TINY, "--set", "epochs=12", "--set", "stop_after=12", "--data", folders]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not list(empty_cache.glob("checkpoints*/[!.]*.pt")):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.01)
        process.kill()
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0
    assert re.search(r"EfficientNet-B4: resuming after epoch \d+", done.stderr)
    assert re.search(r"\[\d\d:\d\d<\d\d:\d\d", done.stderr), "time spent and time left"


def test_the_cache_is_shown_and_cleared_without_touching_other_files(cli, empty_cache):
    (empty_cache / "features-v1").mkdir(parents=True)
    (empty_cache / "features-v1" / "a.npy").write_bytes(bytes(2_000_000))
    (empty_cache / "thesis.txt").write_text("mine")
    assert re.search(r"features +2\.0 MB", cli("cache").stdout)
    assert re.search(r"features +0\.0 MB", cli("cache", "--clear").stdout)
    assert [path.name for path in empty_cache.iterdir()] == ["thesis.txt"]


def test_help_imports_no_heavy_library():
    code = "import sys, artstyle.cli; sys.exit(bool({'torch', 'pandas', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_running_out_of_memory_names_the_setting(cli, folders, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("artstyle.papers.enaet.train_baselines", full)
    done = cli("reproduce", "enaet", "--data", folders, "--set", "batch=64")
    assert done.returncode == 2 and "--set batch=32" in done.stderr

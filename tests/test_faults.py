"""Damage, a full disk and company in the cache change no score."""

import json
import multiprocessing
import resource
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest
from test_images import FORMS

from artstyle.apply.predict import predict
from artstyle.data.check import check
from artstyle.data.datasets import load_collection, samples
from artstyle.data.images import read_picture

pytestmark = pytest.mark.slow

TINY = ["--scale", "smoke", *(f"--set={each}" for each in ("epochs=2", "steps=3", "batch=4", "baseline_epochs=1"))]


def answers(out):
    results = json.loads(next(out.rglob("main.json")).read_text("utf-8"))["results"]
    return results["predictions"], [line["train_loss"] for line in results["history"]]


def scribble(cache):
    """Change bytes in the middle of every file, and leave its length."""
    for path in (path for path in cache.rglob("*") if path.is_file()):
        content = np.frombuffer(path.read_bytes(), np.uint8).copy()
        content[len(content) // 2 :][:300] ^= 0x55
        path.write_bytes(content.tobytes())


def test_a_damaged_cache_gives_the_same_scores(cli, folders, empty_cache, tmp_path):
    for out in ("first", "second"):
        done = cli("reproduce", "enaet", "--data", folders, "--out", out, *TINY)
        assert done.returncode == 0 and "already trained" not in done.stderr
        scribble(empty_cache)
    assert answers(tmp_path / "first") == answers(tmp_path / "second")


def test_a_damaged_studio_is_painted_again(empty_cache):
    before = load_collection("studio").paths[0].read_bytes()
    scribble(empty_cache)
    assert load_collection("studio").paths[0].read_bytes() == before


def test_a_full_disk_and_then_two_runs_at_once(program, folders, empty_cache, tmp_path):
    def command(out):
        return [program, "reproduce", "enaet", "--data", folders, "--out", tmp_path / out, *TINY]

    no_room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    full = subprocess.run(command("full"), capture_output=True, text=True, preexec_fn=no_room)
    assert full.returncode == 2 and "free space" in full.stderr and "Traceback" not in full.stderr
    kept = {path: path.stat().st_mtime_ns for path in empty_cache.rglob("*.npy")}
    assert [run.wait() for run in [subprocess.Popen(command(out)) for out in "ab"]] == [0, 0]
    assert kept and kept == {path: path.stat().st_mtime_ns for path in kept}
    assert answers(tmp_path / "a") == answers(tmp_path / "b")


def test_loaders_work_in_a_spawned_process(folders):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(check, folders).result()["pictures"] == 42


def test_every_form_of_a_picture_gets_the_same_answer(tmp_path):
    picture = read_picture(samples().paths[6], 500)
    for number, form in enumerate(FORMS.values()):
        (tmp_path / f"{number}.JPG").write_bytes(form(picture))
    found = list(predict(tmp_path, "style"))
    assert len(found) == len(FORMS) and len({answer["label"] for answer in found}) == 1
    assert np.ptp([answer["probability"] for answer in found]) < 0.1

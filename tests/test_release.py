"""The package and the site, each built from a copy of the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from urllib.parse import unquote

import pytest

from artstyle.data.datasets import samples

pytestmark = pytest.mark.slow


@pytest.fixture
def checkout(root, tmp_path):
    made = shutil.ignore_patterns(".*", "_proc", "_docs", "build", "*.egg-info", "__pycache__", "runs")
    return shutil.copytree(root, tmp_path / "checkout", symlinks=True, ignore=made)


def test_the_wheel_reruns_a_paper_with_no_checkout(checkout, tmp_path, empty_cache):
    subprocess.run(
        [sys.executable, "-m", "build", "--outdir", tmp_path], cwd=checkout, check=True
    )  # by way of the sdist
    shutil.rmtree(checkout)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 30e6

    # A new environment that borrows this one's libraries, which are several gigabytes.
    venv.create(env := tmp_path / "env", with_pip=True)
    (site,) = env.glob("lib/*/site-packages")
    subprocess.run([env / "bin/pip", "install", "--no-deps", wheel], check=True)
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [env / "bin/python", "-c", "import artstyle; print(artstyle)"], cwd=tmp_path, text=True
    )
    assert str(site) in where

    subprocess.run([env / "bin/artstyle", "reproduce", "--out", "out"], cwd=tmp_path, check=True)
    picture = site / "artstyle/resources/samples" / samples().paths[6].name
    assert "Vincent_van_Gogh" in subprocess.check_output([env / "bin/artstyle", "predict", picture], text=True)
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (
        "These pictures are generated" in page and "Recorded run: best-artworks" in page and "Recorded run: met" in page
    )


def test_the_site_renders_without_training(root, checkout, empty_cache):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    subprocess.run(
        [root / "tools/with_quarto.sh", "nbdev-docs"], cwd=checkout, env=os.environ | {"PATH": path}, check=True
    )
    assert not list(empty_cache.glob("checkpoints*"))
    for notebook in (checkout / "nbs").rglob("*.ipynb"):
        page = checkout / "_docs" / notebook.relative_to(checkout / "nbs").with_suffix(".html")
        for link in re.findall(r'(?:href|src)="([^":#]+)(?:#[^"]*)?"', page.read_text("utf-8")):
            assert (checkout / "_docs" / link[1:] if link[0] == "/" else page.parent / unquote(link)).exists(), (
                page,
                link,
            )
    assert "<math" in (checkout / "_docs/papers/stacking.html").read_text("utf-8")

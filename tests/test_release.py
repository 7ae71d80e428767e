"""The package, installed each way in a new environment, with no checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from artstyle.data.datasets import samples

pytestmark = pytest.mark.slow


def built(checkout, folder, way):
    """What to give pip."""
    if way == "git":
        author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for words in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "All"]):
            subprocess.run(["git", *words], cwd=checkout, check=True)
        return f"git+{checkout.as_uri()}"
    subprocess.run([sys.executable, "-m", "build", f"--{way}", "--outdir", folder], cwd=checkout, check=True)
    (file,) = folder.iterdir()
    assert file.stat().st_size < 30e6
    return file


@pytest.mark.parametrize("way", ["wheel", "sdist", "git"])
def test_an_installed_package_reruns_a_paper_and_predicts(checkout, tmp_path, way):
    venv.create(env := tmp_path / "env", with_pip=True)
    (site,) = env.glob("lib/*/site-packages")
    subprocess.run([env / "bin/pip", "install", "-q", "--no-deps", built(checkout, tmp_path / "dist", way)], check=True)
    shutil.rmtree(checkout)
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))  # borrowed, since they are several gigabytes

    def run(*words, **more):
        return subprocess.check_output([env / "bin" / words[0], *words[1:]], cwd=tmp_path, text=True, **more)

    assert str(site) in run("python", "-c", "import artstyle; print(artstyle)")
    run("artstyle", "reproduce", "stacking")
    page = (tmp_path / "artstyle-runs" / "report.html").read_text("utf-8")
    assert "These pictures are generated" in page and "Recorded run: best-artworks" in page
    shutil.copy(site / "artstyle/resources/samples" / samples().paths[6].name, tmp_path / "picture.jpg")
    assert "Vincent_van_Gogh" in run("artstyle", "predict", "picture.jpg")
    assert "scoreboard.html" in run("artstyle", "scoreboard")
    if way == "wheel":
        offline = os.environ | {"HF_HUB_OFFLINE": "1"}
        assert "Vincent_van_Gogh" in run("artstyle", "predict", "picture.jpg", env=offline)
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            run("artstyle", "predict", "picture.jpg", env=offline | {"HF_HUB_CACHE": "none"}, stderr=subprocess.STDOUT)
        assert refusal.value.returncode == 2 and "connect to the internet once" in refusal.value.output

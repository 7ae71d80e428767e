import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from artstyle.cli import main
from artstyle.data.datasets import load_collection, samples
from artstyle.data.sheets import write_sheet

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHORT_RUNS = {"epochs": 1, "trees": 10, "max_works": 8, "variants": 5, "steps": 20, "baseline_epochs": 1}


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """No test reads or fills the user's cache, or sees their data sets."""
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARTSTYLE_CACHE", str(cache))
        patch.delenv("ARTSTYLE_DATA", raising=False)
        yield
    shutil.rmtree(cache)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARTSTYLE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def program():
    return str(Path(sys.executable).with_name("artstyle"))


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs the command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()
        status = main([str(word) for word in words])
        return subprocess.CompletedProcess(words, status, *capfd.readouterr())

    return run


@pytest.fixture
def folders(tmp_path):
    """Three class folders of 14 studio pictures, with names that a page or a plot might take for markup."""
    studio = load_collection("studio")
    for label, artist in {"007": "Dabs A", "<img src=x> & co": "Drips A", "$\\frac$ Dürer": "Facets A"}.items():
        (folder := tmp_path / "paintings" / label).mkdir(parents=True)
        for path in studio.take((studio.table["artist"] == artist).to_numpy()).paths[:14]:
            shutil.copy(path, folder)
    return tmp_path / "paintings"


@pytest.fixture
def works(tmp_path):
    """A sheet of eight studio pictures by each painter, which suits every paper."""
    studio = load_collection("studio")
    table = studio.table.groupby("artist").head(8)[["id", "image", "style", "artist", "department"]]
    write_sheet(table.assign(image=[str(studio.root / name) for name in table["image"]]), tmp_path / "works.csv")
    return tmp_path / "works.csv"


@pytest.fixture
def checkout(root, tmp_path):
    """A copy of the repository, with nothing that was built in it."""
    made = shutil.ignore_patterns(".*", "_proc", "_docs", "build", "*.egg-info", "__pycache__", "runs")
    return shutil.copytree(root, tmp_path / "checkout", symlinks=True, ignore=made)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def torchrun():
    """The start of a command that runs a script in two processes, which meet on a free local port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = ["--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])]
    return [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *place]


@pytest.fixture(scope="session")
def outside():
    """The folder that an environment variable names; the test is skipped without it."""

    def folder(variable):
        return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))

    return folder


@pytest.fixture
def parquet(tmp_path):
    """Four samples in two shards, laid out as Hugging Face's WikiArt is."""
    (folder := tmp_path / "shards" / "data").mkdir(parents=True)
    names = {"artist": ["Unknown Artist", "monet"], "genre": ["landscape"], "style": ["Baroque", "Cubism"]}
    about = {"huggan--wikiart": {"features": {column: {"names": values} for column, values in names.items()}}}
    (folder.parent / "dataset_infos.json").write_text(json.dumps(about))
    for shard in range(2):
        images = [{"bytes": path.read_bytes(), "path": None} for path in samples().paths[2 * shard : 2 * shard + 2]]
        table = pd.DataFrame({"image": images, "artist": shard, "genre": 0, "style": [0, 1]})
        table.to_parquet(folder / f"train-0000{shard}-of-00002.parquet")
    return folder.parent

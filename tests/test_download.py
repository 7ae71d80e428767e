"""`download`, with each publisher's real client, against a local server."""

import hashlib
import io
import json
import os
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from kagglesdk import kaggle_env

from artstyle.data.datasets import load_collection, samples
from artstyle.data.download import SOURCES

PICTURE, COMMIT = samples().paths[0].read_bytes(), "a" * 40
PANDORA = {"Pandora_18k/01_Byzantin_Iconography/a/1.jpg": PICTURE, "Pandora_18k/18_PopArt/b/1.jpg": PICTURE}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


class Publisher(BaseHTTPRequestHandler):
    """Serves `server.files` by the end of their path. The first answer for one in `server.cut` stops half way."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name = next((name for name in self.server.files if self.path.split("?")[0].endswith(name)), None)
        content = self.server.files.get(name, b"{}")
        start = int(self.headers.get("Range", "bytes=0-")[6:].split("-")[0])
        self.server.starts.append(start)
        self.send_response(403 if name is None else 206 if start else 200)
        kind = "application/json" if content[:1] in b"{[" else "application/zip"
        headers = {"Content-Length": len(content) - start, "Accept-Ranges": "bytes", "Content-Type": kind}
        headers |= {"ETag": hashlib.sha1(content).hexdigest(), "X-Repo-Commit": COMMIT}
        headers |= {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"} if start else {}
        for key, value in headers.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[start : len(content) // 2 if name in self.server.cut else None])
            self.server.cut.discard(name)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files, server.cut, server.starts, server.url = {}, set(), [], f"http://127.0.0.1:{server.server_port}"
        for name, source in SOURCES.items():
            monkeypatch.setitem(SOURCES, name, replace(source, gigabytes=0.001, pictures=2))
        monkeypatch.setitem(SOURCES, "pandora18k", replace(SOURCES["pandora18k"], address=f"{server.url}/p.zip"))
        monkeypatch.setattr(kaggle_env, "_env_to_endpoint", dict.fromkeys(kaggle_env.KaggleEnv, server.url))
        monkeypatch.setenv("KAGGLE_CONFIG_DIR", str(tmp_path / "no-credentials"))
        monkeypatch.delenv("KAGGLE_API_TOKEN", raising=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_zip_resumes_and_stays_in_its_folder(cli, publisher, tmp_path):
    publisher.files["p.zip"] = archive = zipped(PANDORA | {"../../escaped.txt": b"x"})
    (tmp_path / "pandora18k.partial").mkdir()
    (tmp_path / "pandora18k.partial" / "archive.zip").write_bytes(archive[:1000])
    done = cli("download", "pandora18k")
    assert (done.returncode, done.stdout.strip(), publisher.starts) == (0, str(tmp_path / "pandora18k"), [1000])
    assert "Terms" in done.stderr.splitlines()[0] and [path.name for path in tmp_path.iterdir()] == ["pandora18k"]
    assert len(load_collection(tmp_path / "pandora18k")) == 2
    assert cli("download", "pandora18k").returncode == 0 and len(publisher.starts) == 1


@pytest.mark.parametrize(
    "wrong", [b"<html>Moved</html>", zipped(PANDORA).replace(PICTURE[900:999], bytes(99)), zipped({"a.jpg": PICTURE})],
    ids=["a page", "damaged", "another set"],
)  # fmt: skip
def test_what_is_not_the_data_set_never_takes_its_name(cli, publisher, tmp_path, wrong):
    publisher.files["p.zip"] = wrong
    assert cli("download", "pandora18k").returncode == 2 and not (tmp_path / "pandora18k").exists()


def test_kaggle_gives_the_steps_to_log_in_and_resumes(cli, publisher, tmp_path):
    refused = cli("download", "best-artworks")
    assert refused.returncode == 2 and "KAGGLE_API_TOKEN" in refused.stderr.splitlines()[-1]
    files = {"artists.csv": b"name", **{f"images/images/{a}/{a}_1.jpg": PICTURE + bytes(2**21) for a in "AB"}}
    publisher.files |= {"GetDataset": b'{"currentVersionNumber": 1}', "DownloadDataset": zipped(files)}
    publisher.cut.add("DownloadDataset")
    assert cli("download", "best-artworks").returncode == 2
    done = cli("download", "best-artworks")
    assert (done.returncode, done.stdout.strip()) == (0, str(tmp_path / "best-artworks")) and publisher.starts[-1] > 0
    assert load_collection(tmp_path / "best-artworks")["artist"] == ["A", "B"]


def test_hugging_face(publisher, parquet, tmp_path):
    files = {path.relative_to(parquet).as_posix(): path.read_bytes() for path in parquet.rglob("*.*")}
    about = {"id": "huggan/wikiart", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
    tree = [{"type": "file", "path": n, "size": len(c), "oid": hashlib.sha1(c).hexdigest()} for n, c in files.items()]
    publisher.files |= files | {
        "revision/main": json.dumps(about).encode(),
        f"tree/{COMMIT}": json.dumps(tree).encode(),
    }
    program = (
        "from dataclasses import replace; from artstyle.data.download import *; "
        "SOURCES['wikiart-hf'] = replace(SOURCES['wikiart-hf'], gigabytes=0, pictures=4); download('wikiart-hf', 'got')"
    )  # the client reads its address when it is imported
    environment = os.environ | {"HF_ENDPOINT": publisher.url, "HF_HOME": str(tmp_path / "hub"), "HF_TOKEN": ""}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert load_collection(tmp_path / "got").table.equals(load_collection(parquet).table)


def test_what_needs_a_browser_or_more_room_is_said_at_once(cli, publisher, monkeypatch, tmp_path):
    done = cli("download", "multitask100k")
    assert done.returncode == 2 and "groundtruth_multiloss" in done.stderr and not list(tmp_path.iterdir())
    monkeypatch.setitem(SOURCES, "wikiart", replace(SOURCES["wikiart"], gigabytes=1e9))
    assert "GB free" in cli("download", "wikiart").stderr and not publisher.starts

"""`download met`, against a local server that misbehaves as the Met's is reported to."""

import json
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import pytest

from artstyle.data import download as module
from artstyle.data.collection import verified
from artstyle.data.datasets import load_collection, samples
from artstyle.data.download import download
from artstyle.data.sheets import read_sheet, write_sheet
from artstyle.errors import InputError

PAGE = ("text/html", b"<html>Request unsuccessful</html>")
PICTURE = samples().paths[0].read_bytes()
WORKS = {
    1: {},
    2: {"title": '=Dürer, "after"\nsecond line', "artistPrefix": "Workshop of"},
    3: {},
    4: {"department": "The American Wing", "classification": ""},
    5: {"primaryImageSmall": ""},
    6: {"isPublicDomain": False},
    7: {"isHighlight": False},
    8: {"department": "Asian Art"},
}
LISTED = {("11", "Paintings"): [1, 2, 3, 5, 6, 7, 8, 9], ("1", "Paintings"): [4], ("1", "Drawings"): [4]}


class Museum(BaseHTTPRequestHandler):
    def answer(self, path, query):
        if faults := self.server.faults.get(path):
            return faults.pop(0)
        if path == "/v1.1/search":
            assert query["isHighlight"] == query["hasImages"] == "true" and int(query["limit"]) <= 500
            ids = LISTED.get((query["departmentId"], query["medium"]), [])
            page = ids[int(query["offset"]) :][:3]  # fewer than were asked for
            return 200, "application/json", json.dumps({"total": len(ids), "objectIDs": page or None}).encode()
        if path.startswith("/pictures/"):
            return 200, "image/jpeg", PICTURE
        if path.startswith("/v1/objects/") and (number := int(path.split("/")[-1])) in WORKS:
            work = {
                "isHighlight": True,
                "isPublicDomain": True,
                "primaryImageSmall": f"{self.server.api}/pictures/{number}",
                "department": "European Paintings",
                "classification": "Paintings",
                "objectName": "Painting",
                "title": "Landscape",
                "artistDisplayName": "Rembrandt",
            }
            return 200, "application/json", json.dumps(work | WORKS[number]).encode()
        return (410 if path == "/v1/search" else 404), "application/json", b'{"message": "no"}'

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.log.append((url.path, time.monotonic()))
        status, kind, body = self.answer(url.path, dict(parse_qsl(url.query)))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def museum():
    with HTTPServer(("127.0.0.1", 0), Museum) as server:
        server.api, server.log, server.faults = f"http://127.0.0.1:{server.server_port}", [], {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(museum, tmp_path):
    return partial(download, "met", tmp_path / "met", museum.api, pause=0.0001)


def asked(museum):
    return [path for path, _ in museum.log if path != "/v1.1/search"]


def test_every_page_is_read_and_every_skipped_work_recorded(fetch, museum):
    done = fetch(pause=0.01)
    data = verified(load_collection(done.folder))
    assert sorted(data["id"]) == ["1", "2", "3", "4"]
    assert data.table.set_index("id").loc["2", ["title", "artist"]].tolist() == [
        WORKS[2]["title"],
        "Workshop of Rembrandt",
    ]
    assert "\"'=Dürer" in (done.folder / "catalogue.csv").read_text("utf-8-sig")
    assert dict(read_sheet(done.folder / "skipped.csv", "id").to_numpy()) == {
        "5": "has no image",
        "6": "not in the public domain",
        "7": "not a highlight",
        "8": "in another department",
        "9": "withdrawn from the API",
    }
    assert len(asked(museum)) == len(set(asked(museum)))
    assert min(later - earlier for (_, earlier), (_, later) in pairwise(museum.log)) >= 0.01


def test_a_block_is_waited_out_for_longer_each_time(fetch, museum):
    museum.faults["/v1/objects/2"] = [(403, *PAGE)] * 3
    assert len(fetch(pause=0.001).works) == 4
    times = [moment for path, moment in museum.log if path == "/v1/objects/2"]
    assert all(b - a >= wait for (a, b), wait in zip(pairwise(times), (0.06, 0.12, 0.24), strict=True))


def test_a_lasting_block_ends_the_run_and_the_next_resumes(fetch, museum, tmp_path):
    museum.faults["/v1/objects/3"] = [(403, *PAGE)] * 6
    with pytest.raises(InputError, match=r"status 403.*resume"):
        fetch()
    assert sorted(load_collection(tmp_path / "met")["id"]) == ["1", "2", "4"]
    museum.log.clear()
    assert len(fetch().works) == 4
    assert not {"/v1/objects/1", "/pictures/1", "/v1/objects/4"} & set(asked(museum))


@pytest.mark.parametrize("fault", [(200, *PAGE), (404, *PAGE), (200, "image/jpeg", PICTURE[:9000])])
def test_what_is_no_picture_is_not_saved_and_is_tried_again(fetch, museum, fault):
    museum.faults["/pictures/1"] = [fault]
    done = fetch()
    assert list(done.failed) == ["1"] and not (done.folder / "catalogue" / "1.jpg").exists()
    assert "no whole picture" in (done.folder / "skipped.csv").read_text("utf-8-sig")
    museum.log.clear()
    assert not fetch().failed
    assert asked(museum) == ["/v1/objects/1", "/pictures/1"]


def test_a_passing_server_error_is_tried_again_at_once(fetch, museum):
    museum.faults["/v1.1/search"] = [(502, *PAGE)]
    assert len(fetch().works) == 4


def test_a_retired_search_is_an_error_and_no_empty_catalogue(fetch, museum, tmp_path):
    museum.faults["/v1.1/search"] = [(410, "application/json", b"{}")]
    with pytest.raises(InputError, match="status 410"):
        fetch()
    assert not (tmp_path / "met" / "catalogue.csv").exists()


def test_a_rerun_keeps_the_users_edits_and_replaces_a_lost_picture(fetch):
    catalogue = fetch().folder / "catalogue.csv"
    write_sheet(edited := read_sheet(catalogue).assign(room="007"), catalogue)
    (catalogue.parent / "catalogue" / "1.jpg").unlink()
    fetch()
    assert read_sheet(catalogue).equals(edited)
    assert (catalogue.parent / "catalogue" / "1.jpg").read_bytes() == PICTURE


def test_the_command(cli, museum, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "download", partial(download, pause=0.0001))
    monkeypatch.setenv("ARTSTYLE_DATA", str(tmp_path / "sets"))
    museum.faults["/pictures/1"] = [(404, *PAGE)]
    first, second = (cli("download", "met", "--api", museum.api) for _ in range(2))
    assert (first.returncode, second.returncode, second.stdout.strip()) == (1, 0, str(tmp_path / "sets" / "met"))
    assert len(load_collection("met")) == 4

    (tmp_path / "catalogue.csv").write_text("mine")
    for words, cause in [(["louvre"], "choose from met"), (["met", "--out", tmp_path], "empty folder")]:
        refused = cli("download", *words, "--api", museum.api)
        assert refused.returncode == 2 and cause in refused.stderr
    assert (tmp_path / "catalogue.csv").read_text() == "mine"

"""The guide's server, on this machine."""

import http.client
import socket
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import requests
from visitors import catalogue, jpeg, photo_of, serving

from artstyle.apply import guide
from artstyle.apply.indexing import index

WORKS = [
    (f"w{number}", number, f"Title {number}", "A painter", "A description.", "9 million") for number in (3, 5, 6, 7)
]


@pytest.fixture(scope="module")
def museum(tmp_path_factory):
    folder = tmp_path_factory.mktemp("museum")
    index(catalogue(folder / "works.csv", *WORKS), folder / "index")
    return folder


@pytest.fixture(scope="module")
def address(program, museum):
    with serving(program, museum / "index") as found:
        yield found


def post(address, body):
    return requests.post(f"{address}api/identify", body, timeout=60)


def connection(address):
    return http.client.HTTPConnection(urlsplit(address).netloc, timeout=20)


def test_twenty_visitors_each_get_their_own_answer(address, museum):
    before, numbers = sorted(museum.rglob("*")), [3, 5, 6, 7] * 5
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda number: post(address, jpeg(photo_of((number, 250, 80, 600)))), numbers))
    assert [reply.json()["id"] for reply in replies] == [f"w{number}" for number in numbers]
    assert address.startswith("http://127.0.0.1:") and sorted(museum.rglob("*")) == before


def test_an_answer_holds_only_what_is_public(address):
    reply = post(address, jpeg(photo_of((6, 250, 80, 600))))
    answer = reply.json()
    assert answer["speech"] == "Title 6, by A painter. A description." and "million" not in reply.text
    assert "samples" not in reply.text and {work["id"] for work in answer["similar"]} == {"w3", "w5", "w7"}
    assert requests.get(address + answer["work"]["picture"], timeout=20).content.startswith(b"\xff\xd8")


def png_header(side):
    parts = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b""), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(p) - 4) + p + struct.pack(">I", zlib.crc32(p)) for p in parts
    )


def test_bad_uploads_are_refused_and_the_server_goes_on(address):
    good, drawing = jpeg(photo_of((6, 250, 80, 600))), b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    endless = (bytes(1_000_000) for _ in range(21))
    bodies = [b"", b"<html>", good[:5000], drawing, png_header(7500), endless, good]
    assert [post(address, body).status_code for body in bodies] == [415, 415, 415, 415, 413, 413, 200]
    (asking := connection(address)).request("POST", "/api/identify", headers={"Content-Length": guide.MAX_BYTES + 1})
    assert asking.getresponse().status == 413  # before any of it was sent


def test_past_the_queue_it_is_busy_at_once_and_then_recovers(address):
    with ExitStack() as open_ones:
        for _ in range(guide.QUEUE):
            open_ones.callback((slow := connection(address)).close)
            slow.request("POST", "/api/identify", headers={"Content-Length": 9})
        busy = next(reply for reply in (post(address, b"") for _ in range(99)) if reply.status_code != 415)
        assert (busy.status_code, busy.headers["Retry-After"]) == (503, "3")
    assert any(post(address, b"").status_code == 415 for _ in range(99))


@pytest.mark.parametrize(
    "path", ["/index.json", "/../vocabulary.safetensors", "/pictures/..%2F..%2Fworks.csv", "/docs"]
)
def test_no_other_file_is_served(address, path):
    (asking := connection(address)).request("GET", path)
    assert asking.getresponse().status == 404


def test_an_update_is_served_with_no_restart(address, museum):
    photo = jpeg(photo_of((2, 300, 50, 500)))
    assert post(address, photo).json()["status"] == "none"
    index(catalogue(museum / "works.csv", *WORKS, ("new", 2)), museum / "index")
    assert post(address, photo).json()["id"] == "new"


def test_a_port_in_use_gets_one_line(cli, museum):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", museum / "index", "--port", taken.getsockname()[1])
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "--port" in done.stderr

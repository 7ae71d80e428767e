"""`index`, `identify` and `similar`."""

import json
import os
import shutil

import cv2
import numpy as np
import pytest
from filelock import FileLock
from visitors import catalogue, jpeg, photo_of

from artstyle.apply import indexing
from artstyle.apply.index import Index
from artstyle.apply.recognizer import identify, recognise, similar
from artstyle.data.datasets import samples
from artstyle.data.images import read_picture

WORKS = [("1995.10", 6, "The Harvest"), ("1995.1", 3, "The Night Café"), ("007", 7), ("NA", 0), ("again", 0)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("museum")
    indexing.index(catalogue(folder / "works.csv", *WORKS), folder / "index")
    return Index.open(folder / "index")


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built.folder, tmp_path / "index")


def test_identify_answers_for_each_file_in_order(cli, built, tmp_path):
    for name, content in {
        "a": jpeg(photo_of((6, 250, 150, 600))),
        "b": b"",
        "c": jpeg(photo_of((2, 300, 50, 500))),
    }.items():
        (tmp_path / f"{name}.jpg").write_bytes(content)
    done = cli("identify", built.folder, tmp_path, "--json")
    known, broken, stranger = map(json.loads, done.stdout.splitlines())
    assert (known["status"], known["id"], known["work"]["title"]) == ("match", "1995.10", "The Harvest")
    assert (stranger["status"], stranger["id"], stranger["work"]) == ("none", None, None)
    assert done.returncode == 1 and broken.keys() == {"image", "error"}


def test_several_works_are_named_with_the_most_central_first(built):
    answer = recognise(built, photo_of((6, 10, 300, 340), (3, 440, 300, 320), (7, 830, 20, 300)))
    assert [work["id"] for work in answer["works"]] == ["1995.1", "1995.10", "007"]


def test_one_picture_under_two_ids_is_reported(built):
    answer = recognise(built, photo_of((0, 300, 50, 500)))
    assert len(answer["works"]) == 1 and {answer["id"], *answer["same_as"]} == {"NA", "again"}


def test_from_far_close_and_sideways(built):
    near = photo_of((6, 100, 20, 900))
    for photo in (photo_of((6, 520, 380, 170)), near[300:520, 380:680], np.rot90(near)):
        assert recognise(built, photo)["id"] == "1995.10"


@pytest.mark.parametrize(
    ("hint", "spoil"),
    [("too dark", lambda photo: photo // 30), ("too bright", lambda photo: 255 - photo // 60),
     ("Hold still", lambda photo: cv2.GaussianBlur(photo, (0, 0), 14)),
     ("Hold still", lambda photo: cv2.blur(photo, (90, 1))),
     ("Point the camera", lambda photo: photo[:100, :100]), ("Point the camera", lambda photo: photo[:1, :1])],
)  # fmt: skip
def test_a_poor_photo_gets_a_hint(built, hint, spoil):
    answer = recognise(built, spoil(photo_of((2, 300, 50, 500))))
    assert (answer["status"], answer["id"]) == ("unsure", None) and hint in answer["hint"]


def test_colour_decides_between_works_that_are_drawn_alike(tmp_path):
    picture = read_picture(samples().paths[6])
    grey = picture @ np.array([0.299, 0.587, 0.114])[:, None]
    (tmp_path / "works").mkdir()
    for name, pixels in {"a-opposite": (2 * grey - picture).clip(0, 255).astype(np.uint8), "b-own": picture}.items():
        (tmp_path / "works" / f"{name}.jpg").write_bytes(jpeg(pixels))
    indexing.index(tmp_path / "works", tmp_path / "index")
    assert recognise(Index.open(tmp_path / "index"), photo_of((6, 250, 150, 600)))["id"] == "b-own"


def test_similar_lists_each_work_once(built, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(jpeg(photo_of((6, 250, 150, 600))))
    (tmp_path / "mirrored.jpg").write_bytes(jpeg(read_picture(samples().paths[3])[:, ::-1]))
    for name, first in {"photo.jpg": "1995.10", "mirrored.jpg": "1995.1"}.items():
        found = similar(built, tmp_path / name, count=9)
        assert found[0]["id"] == first and len({line["id"] for line in found}) == len(found) == 5
        assert sorted(found, key=lambda line: -line["similarity"]) == found


def test_an_update_computes_only_what_is_new(copy, tmp_path):
    rows = [("1995.10", 6, "Renamed"), ("1995.10", 5), ("new", 2), ("007", 7)]
    done = indexing.index(catalogue(tmp_path / "works.csv", *rows), copy)
    assert (done.works, done.computed, done.removed) == (3, 2, ["1995.1", "NA", "again"])
    found = [answer["work"] for answer in identify(copy, [samples().paths[k] for k in (6, 5, 2, 3)])]
    assert [work and (work["id"], work["title"]) for work in found] == [
        *[("1995.10", "Renamed")] * 2,
        ("new", ""),
        None,
    ]


def test_a_picture_changed_in_place_is_computed_again(tmp_path):
    (works := tmp_path / "works").mkdir()
    contents = [path.read_bytes() for path in samples().paths[:2]]
    for content, path in zip(contents, samples().paths, strict=False):
        (works / "a.jpg").write_bytes(content.ljust(max(map(len, contents)), b"\0"))
        os.utime(works / "a.jpg", (0, 0))
        assert indexing.index(works, tmp_path / "index").computed == 1
        assert next(identify(tmp_path / "index", path))["id"] == "a"


@pytest.mark.parametrize("writes", range(4))
def test_an_update_cut_at_any_write_leaves_the_old_index(copy, tmp_path, monkeypatch, writes):
    sheet, write, left = (
        catalogue(tmp_path / "works.csv", ("a", 1), ("b", 2)),
        indexing.write_whole,
        iter(range(writes)),
    )

    def failing(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(indexing, "write_whole", failing)
        indexing.index(sheet, copy)
    assert next(identify(copy, samples().paths[6]))["id"] == "1995.10"
    assert indexing.index(sheet, copy).computed == max(0, 2 - writes)
    assert len(list(copy.rglob("*.safetensors"))) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [({"backbone": "other"}, "other features"), ({"keypoints": "other"}, "other features"), ({"format": 2}, "newer"),
     ({"lookup": "absent"}, "not a whole"), ({"works": []}, "not a whole"), ({"pictures": []}, "did not finish")],
)  # fmt: skip
def test_a_foreign_or_damaged_index_is_refused(cli, copy, change, message):
    (copy / "index.json").write_text(json.dumps(json.loads((copy / "index.json").read_text()) | change))
    done = cli("identify", copy, samples().paths[6])
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and message in done.stderr


def test_a_damaged_picture_is_refused_and_then_mended(cli, built, copy):
    for path in (copy / "pictures").iterdir():
        path.write_bytes(path.read_bytes()[:500])
    assert cli("identify", copy, samples().paths[6]).returncode == 2
    assert cli("index", built.folder.parent / "works.csv", "--out", copy).returncode == 0
    assert "The Harvest" in cli("identify", copy, samples().paths[6]).stdout


def test_what_cannot_be_indexed_changes_nothing(cli, copy, tmp_path):
    before = (copy / "index.json").read_bytes()
    (tmp_path / "gone.csv").write_text("id,image\n1,absent.jpg")
    for sheet, out, message in (
        (catalogue(tmp_path / "twice.csv", ("a", 1, "One"), ("a", 2, "Another")), copy, "two ids"),
        (catalogue(tmp_path / "blank.csv", ("", 1)), copy, "no id"),
        ("gone.csv", copy, "absent.jpg"),
        ("samples", tmp_path, "not an index"),
    ):
        done = cli("index", sheet, "--out", out)
        assert done.returncode == 2 and message in done.stderr
    with FileLock(copy / ".lock"):
        assert "another run" in cli("index", "samples", "--out", copy).stderr
    assert (copy / "index.json").read_bytes() == before


def test_real_phone_photos(outside, tmp_path):
    indexing.index(folder := outside("ARTSTYLE_TEST_DATA") / "stanford", tmp_path / "index")
    found = [(answer["id"], f"s{answer['image'][-7:-4]}") for answer in identify(tmp_path / "index", folder / "photos")]
    assert all(said in (true, None) for said, true in found) and sum(said == true for said, true in found) >= 29

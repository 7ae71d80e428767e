"""`check`, and collections as people have them."""

import json
import shutil
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from artstyle.data.check import check
from artstyle.data.datasets import load_collection, samples
from artstyle.data.duplicates import TWIN_LIKENESS, linked_groups, twin_pairs
from artstyle.data.sheets import read_sheet
from artstyle.errors import InputError


def test_each_fault_is_named(cli, tmp_path):
    for name, number in {"a.JPG": 0, "b.jpg": 1, "c.jpg": 2}.items():
        shutil.copy(samples().paths[number], tmp_path / name)
    Image.open(tmp_path / "a.JPG").reduce(2).save(tmp_path / "copy.png")
    Image.open(tmp_path / "b.jpg").save(tmp_path / "old.bmp")
    rows = [
        "007,A.jpg,X,train",
        "7,copy.png,Y,test",
        "1,b.jpg,,train",
        "1,c.jpg,NA,test",
        "2,lost.jpg,X,",
        "3,old.bmp,X,",
    ]
    (tmp_path / "works.csv").write_text("\n".join(["id,image,style,split", *rows]))
    done = cli("check", "works.csv", "--json")
    found = json.loads(done.stdout)
    assert done.returncode == 1 and "save it as one" in found.pop("causes")["old.bmp"]
    pair = [(tmp_path / name).name for name in found["duplicates"][0]]
    assert [name.lower() for name in pair] == ["a.jpg", "copy.png"]
    assert found == {
        "pictures": 4, "label": "style", "classes": 3, "class_sizes": {"X": 1, "Y": 1, "NA": 1}, "unlabelled": 1,
        "missing": ["lost.jpg"], "unreadable": ["old.bmp"], "duplicates": [pair], "across_split": [pair],
        "conflicts": [{"images": pair, "labels": ["X", "Y"]}], "repeated_ids": ["1"],
    }  # fmt: skip
    assert "Conflicting labels: 1" in cli("check", "works.csv").stdout and cli("check", "samples").returncode == 0


def test_a_collection_with_no_readable_picture_is_still_reported(tmp_path):
    (tmp_path / "works.csv").write_text("image\nlost.jpg")
    found = check(tmp_path / "works.csv")
    assert (found["pictures"], found["missing"], found["duplicates"]) == (0, ["lost.jpg"], [])


def test_a_name_that_fits_two_files_stays_missing(tmp_path):
    for name in ("ab.jpg", "AB.jpg"):
        (tmp_path / name).touch()
    if len(list(tmp_path.iterdir())) == 1:
        pytest.skip("this disk ignores case")
    (tmp_path / "works.csv").write_text("image\nAb.jpg\nAB.jpg")
    assert load_collection(tmp_path / "works.csv")["image"] == ["Ab.jpg", "AB.jpg"]


def test_a_workbooks_numbers_are_read_as_they_are_shown(tmp_path):
    cells = [(1995.1, "0.00"), (1995.1, "General"), (7, "000"), (1995.125, "0.0"), ("007", "@"), ("NA", "General")]
    book = openpyxl.Workbook()
    book.active.append([" Image", "ID", "date"])
    for row, (value, form) in enumerate(cells, 2):
        book.active.append(["a.jpg", value, date(1950, 3, 4)])
        book.active.cell(row, 2).number_format = form
    book.save(tmp_path / "works.xlsx")
    table = read_sheet(tmp_path / "works.xlsx")
    assert list(table["id"]) == ["1995.10", "1995.1", "007", "1995.125", "007", "NA"]
    assert set(table["date"]) == {"1950-03-04"}


def test_kaggles_wikiart(tmp_path, capfd):
    for name in ("Baroque/a_1.jpg", "Cubism/andr├⌐_2.jpg", "Cubism/c_3.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(samples().paths[int(name[-5])], tmp_path / name)
    listed = {"Baroque/a_1": "train", "Cubism/andré_2": "test", "Cubism/c_3": "uncertain artist", "Cubism/d_4": "test"}
    rows = [f"{name}.jpg,x,\"['Cubism', 'Other']\",t,0,1,1,2,{side}" for name, side in listed.items()]
    header = "filename,artist,genre,description,phash,width,height,genre_count,subset"
    (tmp_path / "classes.csv").write_text("\n".join(["A title", header, *rows]), "utf-8")
    data = load_collection(tmp_path)
    assert (data["style"], data["split"]) == (["Baroque", "Cubism", "Cubism"], ["train", "test", ""])
    assert "2 names match the lists exactly, and 1 without" in capfd.readouterr().err
    assert check(tmp_path)["missing"] == ["Cubism/d_4.jpg"]


def test_parquet_is_unpacked_only_as_far_as_it_is_used(parquet, empty_cache):
    data = load_collection(parquet)
    assert data["style"] == ["Baroque", "Cubism"] * 2 and data["artist"] == ["", "", "monet", "monet"]
    assert data.take([2]).paths[0].read_bytes() == samples().paths[2].read_bytes()
    assert len(list(empty_cache.rglob("*.jpg"))) == 1 and check(parquet)["pictures"] == 4
    (shard := max(parquet.rglob("*.parquet"))).write_bytes(shard.read_bytes()[:-50])
    with pytest.raises(InputError, match=shard.name):
        load_collection(parquet)


@given(st.sampled_from([1, 30, 700]), st.sampled_from([2, 50]), st.integers(0, 2))
def test_twins_are_those_of_comparing_every_two(count, originals, seed):
    rng = np.random.default_rng(seed)
    sketches = rng.normal(size=(originals, 20, 20))[rng.integers(originals, size=count)]
    sketches += rng.normal(size=sketches.shape) * rng.uniform(0, 1.5, (count, 1, 1))
    sketches[::3] = sketches[::3, :, ::-1]
    sketches = np.float32(sketches / np.linalg.norm(sketches, axis=(1, 2), keepdims=True))
    likeness = np.maximum(*(np.tensordot(sketches, each, ([1, 2], [1, 2])) for each in (sketches, sketches[..., ::-1])))
    found, wanted = twin_pairs(sketches), np.argwhere(likeness > TWIN_LIKENESS)
    assert np.array_equal(linked_groups(range(count), pairs=found), linked_groups(range(count), pairs=wanted))

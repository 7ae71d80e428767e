import csv
import shutil
import unicodedata

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artstyle.data.collection import verified
from artstyle.data.datasets import load_collection, samples
from artstyle.data.sheets import read_sheet
from artstyle.errors import InputError

cells = st.sampled_from(["007", "1995.10", "NA", "None", "", "=1+1", "Dürer", "1e5"]) | st.text(
    "ab ,;\t|\"\n'é", max_size=8
).map(str.strip)


@given(
    rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    above=st.sampled_from([[], [["Loans, 2024; draft"], []]]),
)
def test_a_sheet_gives_back_its_text(tmp_path_factory, rows, delimiter, ending, encoding, above):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    table = [[first, f"{number}.jpg", second] for number, (first, second) in enumerate(rows)]
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=ending)
        writer.writerows([*above, ["ID ", " Image", "Title"], *table, ["", "", ""]])
    read = read_sheet(path)
    assert list(read.columns) == ["id", "image", "title"]
    assert read.to_numpy().tolist() == table


def test_a_workbook_is_read_from_the_sheet_that_has_pictures(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Catalogue"], [], ["id", "image", "artist"], ["007", "a.jpg", "NA"], [12, "b.jpg", None]):
        sheet.append(row)
    book.save(tmp_path / "catalogue.xlsx")
    assert load_collection(tmp_path).table.to_numpy().tolist() == [["007", "a.jpg", "NA"], ["12", "b.jpg", ""]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "image,artist\na.jpg,Dürer".encode("cp1252"), "not UTF-8"),
        ("a.csv", b"image,artist,Artist\na.jpg,x,y", "two columns called artist"),
        ("a.csv", b"image,artist\na.jpg,Gogh, van", "row 2 has more cells"),
        ("a.csv", b'image,artist\na.jpg,"Gogh\nb.jpg,Monet\n', "row 2 has a stray quote"),
        ("a.csv", b"image,artist\n", "lists no pictures"),
        ("a.csv", b"", "no column called image"),
        ("a.xlsx", b"not a workbook", "cannot be read"),
        ("a.pdf", b"%PDF", "not a collection"),
    ],
)
def test_an_unusable_sheet_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_collection(tmp_path / name)


def test_paths_in_a_sheet_are_found_from_any_folder(tmp_path):
    (tmp_path / "scans").mkdir()
    shutil.copy(samples().paths[0], tmp_path / "scans" / unicodedata.normalize("NFD", "étude.jpg"))
    (tmp_path / "list.csv").write_text(f"image\nscans\\étude.jpg\n{samples().paths[1]}\ngone.jpg\n", "utf-8")
    data = verified(load_collection(tmp_path / "list.csv"))
    assert len(data) == 2
    assert data.unreadable == {"gone.jpg": "no such file or directory"}


def test_labels_that_only_look_alike_are_joined_or_named(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("image,artist\na\xa0.jpg,Van\xa0Gogh\nb.jpg,Van Gogh\nc.jpg,van Gogh\n", "utf-8")
    data = load_collection(tmp_path / "a.csv").labelled("artist")
    assert data["artist"] == ["Van Gogh", "Van Gogh", "van Gogh"] and data["image"][0] == "a\xa0.jpg"
    assert "kept apart: Van Gogh, van Gogh" in capsys.readouterr().err


def test_a_link_back_to_a_parent_folder_is_not_followed(folders):
    (folders / "007" / "up").symlink_to(folders)
    assert len(load_collection(folders)) == 42


def test_the_fingerprint_follows_bytes_and_labels_and_not_the_place(folders, tmp_path):
    def fingerprint(folder):
        return verified(load_collection(folder)).fingerprint

    moved = shutil.copytree(folders, tmp_path / "moved")
    assert fingerprint(moved) == fingerprint(folders)
    shutil.copy(samples().paths[0], next((moved / "007").iterdir()))
    assert fingerprint(moved) != fingerprint(folders)


def test_best_artworks_is_recognised(outside, monkeypatch):
    monkeypatch.setenv("ARTSTYLE_DATA", str(outside("ARTSTYLE_TEST_DATA")))
    data = load_collection("best-artworks")
    assert (len(data), len(set(data["artist"]))) == (8355, 50)

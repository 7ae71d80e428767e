import pytest

from artstyle.data.datasets import load_collection
from artstyle.data.releases import wikiart_lists
from artstyle.errors import InputError


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


@pytest.mark.parametrize("inside", ["", "Pandora_18k"])
def test_pandora_keeps_files_that_share_a_name(tmp_path, inside):
    names = ["01_Byzantin_Iconography/1.jpg", "18_PopArt/Andy Warhol/1.jpg", "18_PopArt/Roy Lichtenstein/1.jpg"]
    lay_out(tmp_path / "Pandora_18k", dict.fromkeys(names, ""))
    data = load_collection(tmp_path / inside)
    assert data["style"] == ["01_Byzantin_Iconography", "18_PopArt", "18_PopArt"]
    assert data["artist"] == ["", "Andy Warhol", "Roy Lichtenstein"] and all(path.exists() for path in data.paths)


def test_a_list_like_kaggles_without_its_column_is_named(tmp_path):
    lay_out(tmp_path, {"Cubism/a.jpg": "", "classes.csv": "filename,note\nCubism/a.jpg,a subset\n"})
    with pytest.raises(InputError, match="no column subset"):
        load_collection(tmp_path)


def test_multitask_is_read_by_column_name(tmp_path):
    files = {
        "images/007.jpg": "",
        "images/8.jpg": "",
        "groundtruth_multiloss_train_header.csv": 'filename,artist,style,genre\n007.jpg,"Bruegel, the Elder",NA,nude\n',
        "groundtruth_multiloss_test_header.csv": "style,genre,filename,artist\r\nCubism,,8.jpg,Gris\r\n",
    }
    data = load_collection(lay_out(tmp_path, files))
    assert (data["style"], data["artist"]) == (["NA", "Cubism"], ["Bruegel, the Elder", "Gris"])
    assert data["split"] == ["train", "test"] and all(path.exists() for path in data.paths)


@pytest.mark.parametrize(
    "line",
    [
        "Cubism/andré_a.jpg,7\r\n".encode(),
        "Cubism/andré_a.jpg;7\r".encode("cp1252"),
        '\n"Cubism\\andrã©_a.jpg","7"'.encode("utf-8-sig"),
        "Cubism/andre\u0301_a.jpg,7\n".encode(),
        "Cubism/andré_a.jpg\t7\n".encode("utf-16"),
    ],
)
def test_a_wikiart_list_may_be_saved_in_many_ways(tmp_path, line):
    files = {"Cubism/andré_a.jpg": "", "Cubism/gris_b.jpg": "", "style_train.csv": "Cubism/gris_b.jpg,7"}
    data = load_collection(lay_out(tmp_path, files | {"style_val.csv": line}))
    assert data["split"] == ["test", "train"]


def test_wikiart_says_what_does_not_match(tmp_path, capfd):
    lists = {"style_train.csv": "A/x_1.jpg,0\nA/x_gone.jpg,0\n", "style_val.csv": "A/x_1.jpg,0\nA/x_"}
    data = load_collection(lay_out(tmp_path, {"A/x_1.jpg": "", "A/nameless.jpg": ""} | lists))
    assert data["split"] == ["", "test"] and data["artist"] == ["", "x"]
    said = capfd.readouterr().err
    assert "style_val.csv: left out" in said and "row 2" in said and "1 listed" in said and "1 pictures are in" in said

    (tmp_path / "style_val.csv").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match=r"style_val\.csv has no row"):
        load_collection(tmp_path)
    (tmp_path / "style_val.csv").unlink()
    with pytest.raises(InputError, match=r"style_val\.csv is missing"):
        load_collection(tmp_path)


def test_the_real_wikiart_lists_and_sample(outside):
    root = outside("ARTSTYLE_TEST_DATA")
    assert wikiart_lists(root / "wikiart-lists")["split"].value_counts().to_dict() == {"train": 57025, "test": 24363}
    data = load_collection(root / "wikiart")
    assert data.table["split"].value_counts().to_dict() == {"train": 3309, "test": 1414}
    assert len(set(data["style"])) == 27

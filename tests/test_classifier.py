"""`train`, `evaluate` and `predict`, as a user runs them."""

import json
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from sklearn.datasets import load_sample_images

from artstyle.apply import classifier, judges
from artstyle.apply.predict import load_model, predict
from artstyle.apply.train import train
from artstyle.data.collection import verified
from artstyle.data.datasets import load_collection, samples
from artstyle.data.images import read_picture
from artstyle.data.sheets import read_sheet
from artstyle.learn.descriptors import Sight
from artstyle.learn.products import fastest_type
from artstyle.reproduction import reproduce

CPU = torch.device("cpu")
CLASSES = {"007": "Dabs A", "<img src=x> & co": "Drips A", "=Dürer": "Facets A"}


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def lay_out(folder, part):
    studio = load_collection("studio")
    for label, artist in CLASSES.items():
        (folder / label).mkdir(parents=True)
        for path in studio.take((studio.table["artist"] == artist).to_numpy()).paths[part]:
            shutil.copy(path, folder / label)
    return folder


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """Eleven pictures a class, of which one is in the wrong folder; a class of one; and a broken file."""
    folder = lay_out(tmp_path_factory.mktemp("known"), slice(11))
    min((folder / "007").iterdir()).rename(folder / "=Dürer" / "misfiled.png")
    (folder / "lone").mkdir()
    shutil.copy(samples().paths[0], folder / "lone")
    (folder / "007" / "broken.jpg").write_text("<html>")
    return folder


@pytest.fixture(scope="module")
def trained(known, tmp_path_factory):
    return train(known, tmp_path_factory.mktemp("models") / "model", preset="fast")


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained.report.parent, tmp_path / "model")


@pytest.fixture
def others(tmp_path):
    return lay_out(tmp_path / "others", slice(11, 13))


def test_the_report_scores_every_picture_and_names_what_is_wrong(trained):
    record, page = trained.record, trained.report.read_text("utf-8")
    assert len(set(record["images"])) == 34 and record["scores"]["accuracy"]["value"] > 0.85
    assert [line["image"] for line in record["suspects"]] == ["=Dürer/misfiled.png"]
    assert "007/broken.jpg" in page and "Calibration" in page and "<img src=x>" not in page


def test_evaluate_joins_labels_by_name_and_counts_strangers_as_wrong(cli, model, others, known):
    shutil.rmtree(others / "007")
    (others / "=Dürer").rename(others / "stranger")
    shutil.copy(min((known / "<img src=x> & co").iterdir()), others / "<img src=x> & co")
    done = cli("evaluate", model, others, "--json")
    (found,) = lines(done)
    assert done.returncode == 0 and "stranger" in done.stderr and found["unknown_labels"] == {"stranger": 2}
    assert (found["accuracy"], found["n"], found["trained_on"]) == (0.6, 5, 1)


def test_predict_goes_on_past_a_bad_file_and_keeps_text_as_text(cli, model, others, tmp_path):
    (others / "007" / "0.jpg").touch()
    done = cli("predict", others, "absent.png", "--model", model, "--json", "--csv", "a.csv", "--explain", "why")
    empty, *good, absent = lines(done)
    assert done.returncode == 1 and empty["error"] == "the file is empty" and absent.keys() == {"image", "error"}
    assert [line["label"] for line in good] == [label for label in CLASSES for _ in range(2)]
    assert all(line["top"][0] == {key: line[key] for key in ("label", "probability")} for line in good)
    assert len({read_picture(line["explanation"]).tobytes() for line in good}) == 6
    assert ",'=Dürer," in (tmp_path / "a.csv").read_text("utf-8")
    assert list(read_sheet(tmp_path / "a.csv")["label"]) == ["", *(line["label"] for line in good), ""]


def test_evidence_lies_where_the_manner_is(trained, others):
    dabs, drips = (read_picture(min((others / label).iterdir()), 224, square=True) for label in list(CLASSES)[:2])
    halves, tower = np.hstack([dabs[:, :112], drips[:, 112:]]), Sight().tower(CPU)
    left, right = (trained.model.evidence(tower, halves, answer) for answer in (0, 1))
    assert left[:, :7].sum() > 3 * left[:, 7:].sum() and right[:, 7:].sum() > 3 * right[:, :7].sum()


def test_a_model_predicts_from_the_descriptors_that_it_was_trained_on(trained, model, known):
    data = verified(load_collection(known))
    lesson = classifier.Lesson(data, "label", np.arange(len(data)), classifier.PRESETS["fast"], CPU)
    learnt = lesson.read(classifier.viewed(np.arange(4)), trained.model.logits).softmax(1).amax(1)
    assert load_model(model).sight == trained.model.sight == (160, fastest_type(CPU) == torch.int8)
    assert [line["probability"] for line in predict(data.paths[:4], model)] == pytest.approx(learnt.tolist(), abs=0.02)


def test_predict_starts_without_the_slow_libraries():
    code = "import sys, artstyle.apply.predict; assert not {'pandas', 'scipy', 'sklearn', 'timm'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_held_out_labels_choose_nothing(known):
    data, settings = verified(load_collection(known)), replace(classifier.PRESETS["fast"], worn=0)
    rows, relabelled = np.arange(0, len(data), 2), data.table.copy()
    relabelled.loc[1::2, "label"] = relabelled["label"][1::2].to_numpy()[::-1]
    first, second = (
        classifier.fit_classifier(classifier.Lesson(each, "label", np.arange(len(data)), settings, CPU), rows)[0]
        for each in (data, replace(data, table=relabelled))
    )
    assert torch.equal(first.head, second.head) and first.limits == second.limits


@pytest.mark.parametrize("shard", [1000, 24])
def test_shuffled_labels_are_not_learnt_even_with_every_picture_twice(known, shard):
    data = verified(load_collection(known))
    table = data.table.assign(label=np.random.default_rng(0).permutation(["a", "b"] * 17))
    twice, settings = replace(data, table=table).take(np.tile(np.arange(34), 2)), classifier.PRESETS["fast"]
    lesson = classifier.Lesson(twice, "label", np.array(twice["_twins"]), replace(settings, shard=shard), CPU)
    model, left_out = classifier.fit_classifier(lesson, np.arange(68))
    assert np.mean(left_out.argmax(1).numpy() == lesson.labels) < 0.8 and model.limits["probability"] > 1


def test_a_group_is_held_out_whole(cli, known, tmp_path):
    """Each class is two manners, each manner one group: a model can only be right by having seen the group."""
    table = load_collection(known).table.query("label != 'lone'")
    rows = [f"{known / image},{'xyx'[list(CLASSES).index(label)]},{label}" for image, label in table.to_numpy()]
    (tmp_path / "sheet.csv").write_text("\n".join(["image,side,hand", *rows]), "utf-8")
    done = cli("train", "sheet.csv", "--out", "m", "--label", "side", "--group", "hand", "--preset", "fast")
    record = json.loads((tmp_path / "m" / "record.json").read_text("utf-8"))["results"]
    assert done.returncode == 1 and "each of another hand" in done.stdout
    assert not any(said == truth == 1 for said, truth in zip(record["said"], record["truth"], strict=True))


@pytest.mark.parametrize("stray", ["notes.txt", ".git/HEAD", "report.html/keep", "model.json"])
def test_out_never_destroys_what_is_not_a_model(cli, known, model, stray):
    (model / "report.html").unlink()
    (model / stray).parent.mkdir(exist_ok=True)
    (model / stray).write_text("{}")
    done = cli("train", known, "--out", model)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and (model / stray).read_text() == "{}"


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 3}, "newer"), ({"encoder": {"squashed_to": 100}}, "cannot be squashed"),
     ({"classes": ["a"]}, "not a whole"), ({"limits": 3}, "not a whole"),
     ({"weights": ""}, "not a whole"), ({"backbone": ""}, "not those"), ({"kind": "saff"}, "not a whole")],
)  # fmt: skip
def test_a_damaged_or_newer_model_is_refused(cli, model, change, message):
    facts = json.loads((model / "model.json").read_text("utf-8"))
    (model / "model.json").write_text(json.dumps(facts | change), "utf-8")
    done = cli("predict", samples().paths[0], "--model", model, "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and message in done.stderr


@pytest.mark.parametrize(
    "words",
    [["predict", "absent.jpg"], ["predict", "PICTURE", "--model", "styel"], ["predict", "PICTURE", "--labels", "one"],
     ["predict", "PICTURE", "--labels", "a,b", "--model", "style"], ["predict", "PICTURE", "--csv", "mine.csv"],
     ["train", "samples", "--out", "m"], ["train", "samples", "--out", "m", "--label", "title"],
     ["train", "studio", "--out", "m", "--label", "artist", "--group", "artist"],
     ["train", "studio", "--out", "mine.csv"],
     ["evaluate", "style", "samples"]],
)  # fmt: skip
def test_unusable_input_gets_one_line(cli, tmp_path, words):
    (tmp_path / "mine.csv").write_text("image,title")
    done = cli(*(samples().paths[0] if word == "PICTURE" else word for word in words))
    assert (done.returncode, done.stdout) == (2, "") and done.stderr.splitlines()[-1].startswith("artstyle: ")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]
    assert (tmp_path / "mine.csv").read_text() == "image,title"


def test_the_ready_models_answer_and_doubt_what_is_no_artwork(cli, tmp_path):
    page = np.full((600, 420, 3), 255, np.uint8)
    for line in range(20):
        cv2.putText(page, "Minutes of the meeting, item two", (20, 40 + 26 * line), 0, 0.7, (0, 0, 0))
    noise = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    for number, picture in enumerate([0 * page + 255, 0 * page, page, noise, *load_sample_images().images]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture[..., ::-1])
    found = lines(cli("predict", tmp_path, "--json"))
    assert [line["model"] for line in found] == ["style", "artist"] * 6 and not any(line["sure"] for line in found)
    assert "artist: Vincent_van_Gogh" in cli("predict", samples().paths[6], "--explain", "why").stdout
    assert len(list((tmp_path / "why").iterdir())) == 2
    assert [len(load_model(name).classes) for name in ("style", "artist")] == [27, 50]


def test_own_words(cli):
    found = lines(cli("predict", *samples().paths[:2], "--labels", "a café, a church", "--json"))
    assert [line["label"] for line in found] == ["a church", "a café"]


def test_a_papers_model_answers_as_in_its_run(cli, folders, tmp_path):
    tiny = {"epochs": 1, "steps": 3, "batch": 4, "baseline_epochs": 1}
    done = reproduce("enaet", folders, "smoke", out=tmp_path / "out", settings=tiny)
    (record,), folder = done.records, done.folders[0] / "model"
    found = lines(cli("predict", *(folders / name for name in record["images"]), "--model", folder, "--json"))
    assert [line["label"] for line in found] == [record["classes"][k] for k in record["predictions"]["EnAET"]]
    assert lines(cli("evaluate", folder, folders, "--json"))[0]["n"] == 42


def test_predict_holds_one_batch_at_a_time():
    class Even:
        label, classes, sight = "even", ("a", "b"), Sight()

        def judge(self, batch):
            return judges.Verdicts(torch.full((len(batch.paths), 2), 0.5), [""] * len(batch.paths))

    tracemalloc.start()
    count = sum(1 for _ in predict([load_collection("studio").paths[0]] * 400, Even()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 400 and peak < 100 * 224 * 224 * 3

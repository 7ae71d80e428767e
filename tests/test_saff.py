from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from artstyle.data.datasets import load_collection
from artstyle.data.sheets import read_sheet, write_sheet
from artstyle.errors import WeightsUnavailable
from artstyle.evaluate.experiments import Run
from artstyle.evaluate.results import recorded
from artstyle.learn.backbones import load_backbone
from artstyle.papers import saff
from artstyle.reproduction import reproduce

TINY = {"size": 64, "epochs": 6, "rate": 0.01, "variants": 5}


@pytest.fixture
def catalogue(tmp_path):
    """Twelve works: a department of one, two works with one title, and ids that differ only as text."""
    studio = load_collection("studio")
    table = studio.table.drop_duplicates("artist").head(12)[["id", "image", "title"]]
    table["id"] = ["1995.10", "1995.1", "007", "7", *"abcdefgh"]
    table["title"] = ["Untitled", "Untitled", *table["title"][2:]]
    table["department"] = ["Oils"] * 6 + ["<Prints>"] * 5 + ["Alone"]
    table["image"] = [str(studio.root / name) for name in table["image"]]
    write_sheet(table, tmp_path / "museum" / "catalogue.csv")
    return tmp_path / "museum" / "catalogue.csv"


def run(catalogue, experiment="main", **changes):
    out = catalogue.parent.parent / "out"
    return reproduce("saff", catalogue, "smoke", out=out, experiment=experiment, settings=TINY | changes)


def task_of(catalogue, settings):
    return saff.Task(Run(load_collection(catalogue), settings, "test", 0, torch.device("cpu"), catalogue.parent))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 25)), min_size=1, max_size=40), st.integers(0, 99))
def test_unseen_works_are_on_one_side_and_tested_once(works, seed):
    departments, groups = np.array(works).T
    examples = saff.every_variant(len(works), 5)
    folds = saff.split_works(examples, departments, groups, seed)
    for parts in folds:
        assert all(len(part.rows) for part in parts)
        assert sum(len(set(groups[part.rows])) for part in parts) == len(set(groups))
    assert not folds or sorted(np.concatenate([parts.test.rows for parts in folds])) == sorted(examples.rows)


def test_any_catalogue_trains_and_a_work_is_its_id(catalogue):
    done = run(catalogue, repeats=2)
    (record,), table = done.records, read_sheet(catalogue)
    assert record["works"] == sorted(table["id"])
    assert record["titles"]["Alone"]["top1"]["value"] == 1
    assert len(record["rows"][saff.HIERARCHY]["runs"]) == 2

    titles = record["titles"].values()
    weighted = sum(line["works"] * line["top1"]["value"] for line in titles) / 12
    assert record["rows"]["Title, given the department"]["value"] == pytest.approx(weighted, abs=1e-4)
    first = np.equal(record["first_stage"]["Department"], record["first_stage"]["truth"])
    assert (np.equal(record["predictions"][saff.HIERARCHY], record["truth"]) <= first).all()

    model = saff.SaffModel.load(done.folders[0] / "model")
    said = [model.classes[k] for k in model.probabilities(list(table["image"])).argmax(1)]
    originals = run(catalogue, "originals", repeats=2).records[0]["end_to_end"]
    assert said == [record["works"][k] for k in originals["predictions"]["Work, originals"][0]]
    assert "<Prints>" not in done.report.read_text("utf-8")


def test_a_title_network_starts_from_the_department_network(catalogue):
    task = task_of(catalogue, replace(saff.SMOKE, **TINY))
    hierarchy, _ = saff.train_hierarchy(task, 0)
    alone = hierarchy.titles[task.departments.index("Alone")]  # with one title it has nothing to learn
    assert torch.equal(alone.attention.style.weight, hierarchy.first.attention.style.weight)
    assert not torch.equal(hierarchy.titles[0].attention.style.weight, hierarchy.first.attention.style.weight)


def test_real_photos_are_scored_with_the_flat_form(cli, catalogue, tmp_path):
    table = read_sheet(catalogue).drop(columns=["department", "title"])
    write_sheet(table, catalogue)
    first, second, third = table["image"][:3]
    lines = ["photo,ids", f"{first},1995.10", f"{second},7 1995.1", f"{third},a", f"{first},", "gone.jpg,b"]
    catalogue.with_name("photos.csv").write_text("\n".join(lines))
    done = cli(
        "reproduce",
        "saff",
        "--data",
        catalogue.parent,
        "--scale",
        "smoke",
        *(f"--set={k}={v}" for k, v in TINY.items()),
    )
    assert done.returncode == 1 and "gone.jpg" in done.stderr and "only the flat form" in done.stderr

    record = run(catalogue).records[0]
    assert record["photos"]["rows"]["Nearest catalogue picture"]["value"] == pytest.approx(2 / 3, abs=1e-4)
    assert record["photos"]["outside"] == 1 and saff.HIERARCHY not in record["rows"]
    assert saff.SaffModel.load(next(tmp_path.glob("out/saff/*/model"))).probabilities([first]).shape == (1, 12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="department"), "no column called department (found: id, image, title)"),
        (lambda table: table.drop(columns="id"), "no column called id (found: image, title, department)"),
        (lambda table: table.replace({"h": "a"}), "the id a in two departments"),
        (lambda table: table.head(1), "fewer than two works"),
    ],
)
def test_an_unusable_catalogue_is_refused(cli, catalogue, change, message):
    write_sheet(change(read_sheet(catalogue)), catalogue)
    done = cli("reproduce", "saff", "--data", catalogue)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and message in line


def test_a_paper_that_the_data_does_not_suit_is_skipped(cli, catalogue):
    done = cli("reproduce", "--data", catalogue, "--scale", "smoke", *(f"--set={k}={v}" for k, v in TINY.items()))
    assert done.returncode == 0 and "Skipped stacking: museum has no column called artist" in done.stderr


@pytest.mark.parametrize("experiment", ["few-shot", "ablations", "attention", "triplet-sweep", "fine-tuned"])
def test_every_method_of_an_experiment_learns(catalogue, experiment):
    (record,) = run(catalogue, experiment, epochs=20, variants=10, rate=0.003).records
    chance = np.bincount(record["truth"]).max() / len(record["truth"])
    assert all(record["rows"][name]["value"] > chance for name in record["predictions"])


def test_the_sweep_never_reads_a_test_variant(catalogue, empty_cache):
    run(catalogue, "triplet-sweep", epochs=1)
    assert len(list(empty_cache.rglob("*.npy"))) == 12 * 4


def test_a_backbone_without_weights_is_reported_as_not_run(catalogue, monkeypatch):
    def without_vgg(name, *options):
        if name.startswith("vgg"):
            raise WeightsUnavailable("no network")
        return load_backbone(name, *options)

    monkeypatch.setattr(saff, "load_backbone", without_vgg)
    done = run(catalogue, "flat", rivals="vgg16.tv_in1k,resnet18.a1_in1k")
    assert list(done.records[0]["rows"]) == ["Flat MobileNetV3-Large", "Flat ResNet-18"]
    assert list(done.records[0]["not_run"]) == ["Flat VGG16"] and "not run" in done.report.read_text("utf-8")


def test_efficiency_measures_the_real_network(catalogue):
    (found,) = run(catalogue, "efficiency", backbone="resnet18.a1_in1k").records[0]["backbones"].values()
    assert found["flops"] == pytest.approx(2 * 1.814e9 * (64 / 224) ** 2, rel=0.01)  # ResNet-18's known multiply-adds
    assert found["file"]["INT8"] < found["file"]["float32"] / 3 < found["memory"]
    assert np.equal(found["predictions"]["INT8"], found["predictions"]["float32"]).mean() > 0.5


@pytest.mark.parametrize("backbone", [saff.Settings.backbone, *saff.Settings.rivals, *saff.Settings.light])
def test_the_paper_settings_take_a_training_step(catalogue, empty_cache, backbone):
    task = task_of(catalogue, replace(saff.PAPER.scales["paper"], backbone=backbone, pretrained=False, epochs=1))
    few = saff.Parts(task.parts.train.where([0, 1, -1]), task.parts.valid.where([0]), task.parts.test)
    network, _ = saff.train_network(task, task.department, 0, backbone, parts=few)
    before, after = next(task.backbone.upper.parameters()), next(network.parameters())
    assert before.shape[1] == 3 and (after - before).abs().max().item() == pytest.approx(1e-4, rel=0.05)


def test_recorded_scores_follow_from_the_recorded_predictions():
    records = recorded("saff")
    assert {r.experiment for r in records if r.data["name"] == "met"} == set(saff.PAPER.experiments)
    assert {r.data["name"] for r in records if "photos" in r.results} == {"uab", "stanford"}
    for record in records:
        for found in record.results.get("backbones", {"": record.results}).values():
            for name, said in found["predictions"].items():
                assert found["rows"][name]["value"] == pytest.approx(np.equal(said, found["truth"]).mean(), abs=1e-4)

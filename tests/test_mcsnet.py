import json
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
from artstyle.evaluate.results import by_experiment, recorded
from artstyle.learn.backbones import load_backbone
from artstyle.papers import mcsnet
from artstyle.reproduction import reproduce

TINY = {"size": 64, "margin": 8, "epochs": 4, "batch": 8, "width": 32, "maps": 4}


@pytest.fixture
def sheet(tmp_path):
    """Three styles of three artists, 17 training rows, and a style with a single picture."""
    studio = load_collection("studio")
    table = studio.table.groupby("artist").head(4).head(37)[["image", "style", "artist"]]
    table["split"] = ["train", "train", "valid", "test"] * 8 + ["test"] * 4 + ["train"]
    table["image"] = [str(studio.root / name) for name in table["image"]]
    write_sheet(table, tmp_path / "styles.csv")
    return tmp_path / "styles.csv"


def run(data, experiment="main", **changes):
    return reproduce("mcsnet", data, "smoke", out=data.parent / "out", experiment=experiment, settings=TINY | changes)


def task_of(sheet, settings, rival=None):
    return mcsnet.Task(Run(load_collection(sheet), settings, "test", 0, torch.device("cpu"), sheet.parent), rival)


def test_a_lone_picture_and_a_last_batch_of_one_train_and_no_test_picture_is_dropped(sheet):
    done, table = run(sheet, fractions="0.4,0.3,0.3"), read_sheet(sheet)
    (record,) = done.records
    assert len(record["split"]["train"]) % TINY["batch"] == 1 and table["image"].iloc[-1] in record["split"]["train"]
    assert record["images"] == list(table["image"][table["split"] == "test"])
    assert {len(said) for said in record["predictions"].values()} == {12}
    assert {len(history) for history in record["histories"].values()} == {TINY["epochs"]}

    artist = dict(zip(table["image"], table["artist"], strict=True))
    sides = [{artist[name] for name in names} for names in record["unseen"]["split"].values()]
    assert sum(map(len, sides)) == len(set.union(*sides))
    assert record["unseen"]["predictions"][mcsnet.BY_ARTIST] == record["unseen"]["predictions"][mcsnet.COMMONEST]

    model = mcsnet.McsModel.load(done.folders[0] / "model")
    assert model.probabilities(record["images"]).argmax(1).tolist() == record["predictions"][mcsnet.MCS]


def test_class_folders_run_without_the_artist_audit(folders):
    done = run(folders)
    assert done.records[0]["unseen"] == {} and mcsnet.BY_ARTIST not in done.records[0]["scores"]
    assert "<img src=x>" not in done.report.read_text("utf-8")


@pytest.mark.parametrize("experiment", ["ablation", "seeds"])
def test_every_method_of_an_experiment_learns(sheet, experiment):
    (record,) = run(sheet, experiment, epochs=8).records
    assert all(np.equal(said, record["truth"]).mean() > 0.45 for said in record["predictions"].values())


@pytest.mark.parametrize(("experiment", "trials"), [("maps", 2), ("weights", 4), ("rates", 6)])
def test_a_sweep_never_reads_a_test_picture(sheet, empty_cache, experiment, trials):
    (record,) = run(sheet, experiment, epochs=1).records
    assert len(record["scores"]) == trials == len(list(empty_cache.rglob("*.pt")))
    assert len(list(empty_cache.rglob("*.npy"))) == 17 * 2 + 8


def test_a_backbone_without_weights_is_reported_as_not_run(sheet, monkeypatch):
    def without_resnet101(name, *options):
        if name.startswith("resnet101"):
            raise WeightsUnavailable("no network")
        return load_backbone(name, *options)

    monkeypatch.setattr(mcsnet, "load_backbone", without_resnet101)
    done = run(sheet, "baselines", rivals="resnet101.tv_in1k,mobilenetv3_large_100.ra_in1k")
    assert list(done.records[0]["scores"]) == ["ResNet-18", "MobileNetV3-Large", "CAL", "MCS-Net"]
    assert list(done.records[0]["not_run"]) == ["ResNet-101"] and "not run" in done.report.read_text("utf-8")


def test_the_artist_prior_is_computed_from_the_lists(sheet, tmp_path):
    (tmp_path / "style_train.csv").write_text("A/x_1.jpg,0\nA/x_2.jpg,0\nB/x_3.jpg,1\nB/y_1.jpg,1\nB/y_2.jpg,1\n")
    (tmp_path / "style_val.csv").write_text("A/x_4.jpg,0\nB/x_5.jpg,1\nB/y_3.jpg,1\nB/z_1.jpg,1\n")
    rows = run(sheet, "artist-prior", lists=str(tmp_path)).records[0]["rows"]
    assert [score["value"] for score in rows.values()] == [0.75, 0.75, 0.75]


@given(st.integers(1, 9), st.integers(1, 6), st.integers(1, 5), st.floats(0, 1e4), st.integers(0, 99))
def test_the_objective_is_finite_for_any_batch(count, classes, maps, scale, seed):
    torch.manual_seed(seed)
    labels, embedding = torch.randint(classes, (count,)), torch.randn(count, 8, requires_grad=True)
    attention = (scale * torch.randn(count, maps, 2, 2)).relu().requires_grad_()
    effects = (scale * torch.randn(2, count, maps, classes)).softmax(3).diff(dim=0)[0]
    output = torch.randn(count, classes), torch.nn.functional.normalize(embedding), attention, effects
    mcsnet.McsLoss(0.8, 0.6, 0.1, 0.07)(output, labels).backward()
    assert embedding.grad.isfinite().all() and attention.grad.isfinite().all()
    assert -1e-6 <= mcsnet.causal_loss(effects) <= 1 and 0 <= mcsnet.overlap(attention) <= 1 + 1e-6


@pytest.mark.parametrize(
    ("method", "rival"),
    [*((method, None) for method in mcsnet.PUBLISHED), *((mcsnet.PLAIN, name) for name in mcsnet.Settings.rivals[1:])],
)
def test_the_paper_settings_take_a_training_step(sheet, empty_cache, method, rival):
    task = task_of(sheet, replace(mcsnet.PAPER.scales["paper"], pretrained=False, epochs=1), rival)
    few = task.parts._replace(train=task.parts.train[[0, -1]], valid=task.parts.valid[:1])
    network, (line,) = mcsnet.train(task, method, parts=few)
    before, after = next(task.maps.encoder.backbone.upper.parameters()), next(network.parameters())
    assert line["rate"] == 1e-3 and before.shape == after.shape and not torch.equal(before, after)


def test_recorded_scores_follow_from_the_recorded_predictions():
    found = by_experiment(recorded("mcsnet"))
    assert set(found) == set(mcsnet.PAPER.experiments)
    main = found["main"]
    for part in [*(r.results for r in found.values() if "scores" in r.results), main["unseen"], main["erasure"]]:
        for name, said in part["predictions"].items():
            accuracy = part["scores"][name]["accuracy"]["value"]
            assert accuracy == pytest.approx(np.equal(said, part["truth"]).mean(), abs=1e-4)
    assert all(not set(found[sweep]["images"]) & set(main["images"]) for sweep in ("maps", "weights", "rates"))
    assert len({json.dumps(record.settings) for record in found.values()}) == 1

from dataclasses import replace

import numpy as np
import pytest
import torch

from artstyle.data.datasets import load_collection
from artstyle.data.splits import Split
from artstyle.evaluate.experiments import Run
from artstyle.evaluate.metrics import scores
from artstyle.evaluate.results import recorded
from artstyle.papers import stacking
from artstyle.reproduction import reproduce

TINY = {"sizes": (64, 64, 64), "epochs": 2, "trees": 10}


def posed(folders, settings):
    return stacking.pose(Run(load_collection(folders), settings, "test", 0, torch.device("cpu"), folders.parent))


def test_the_paper_scale_is_the_published_recipe():
    s = stacking.PAPER.scales["paper"]
    sizes = dict(zip((name.split(".")[0] for name in s.backbones), s.sizes, strict=True))
    assert sizes == {"efficientnet_b4": 380, "resnet50": 224, "legacy_xception": 299}
    assert (s.epochs, s.batch, s.rate, s.cut_after, s.rotation, s.trees) == (50, 32, 1e-4, 5, 15, 100)
    assert (s.fractions, set(s.train_from), s.views, s.max_pictures) == ((0.8, 0.1, 0.1), {"all"}, 0, 0)


def test_the_paper_settings_take_a_training_step(folders, empty_cache):
    task = posed(folders, replace(stacking.PAPER.scales["paper"], pretrained=False, epochs=1))
    task = replace(task, parts=Split(task.parts.train, task.parts.valid[:1], task.parts.test))
    for name, features in task.features.items():
        network, (epoch,) = stacking.train_learner(task, name, task.parts.train[[0, -1]])
        before, after = next(features.encoder.backbone.upper.parameters()), next(network.parameters())
        assert before.shape[1] == 3, "the first convolution, which sees the pixels"
        assert (after - before).abs().max().item() == pytest.approx(1e-4, rel=0.05), "Adam's first step is its rate"
        assert np.isfinite(epoch["train_loss"])
    assert {np.load(path).dtype.name for path in empty_cache.rglob("*.npy")} == {"uint8"}  # pixels, and no features


def test_test_labels_move_only_the_methods_marked_as_leaking(folders, monkeypatch, tmp_path):
    task = posed(folders, replace(stacking.SMOKE, **TINY, fractions=(0.4, 0.3, 0.3)))
    wrong = task.labels.copy()
    wrong[task.parts.test] = (wrong[task.parts.test] + 1) % 3
    answers = []
    for number, labels in enumerate([task.labels, wrong]):
        monkeypatch.setenv("ARTSTYLE_CACHE", str(tmp_path / f"cache{number}"))
        other = replace(task, labels=labels)
        answers.append(stacking.all_answers(other, stacking.train_learners(other).opinions))
    moved = {method for method in answers[0] if not np.array_equal(answers[0][method], answers[1][method])}
    assert "Forest, test rows (leaks)" in moved
    assert all("leaks" in method for method in moved)


def test_experiments_share_a_folder_a_split_and_the_trained_networks(folders, tmp_path, capfd):
    def run(experiment, **changes):
        return reproduce("stacking", folders, "smoke", out=tmp_path, experiment=experiment, settings=TINY | changes)

    main, folds, plain = (run(name) for name in ("main", "out-of-fold", "plain-split"))
    assert main.folders == folds.folders == plain.folders
    assert main.records[0]["split"] == folds.records[0]["split"]
    page = plain.report.read_text("utf-8")
    assert "Forest on probabilities, out-of-fold predictions" in page and "random split" in page

    capfd.readouterr()
    more_trees = run("main", trees=20)
    assert capfd.readouterr().err.count("already trained") == 3
    assert more_trees.folders != main.folders, "other settings must not overwrite a record"

    record, model = main.records[0], stacking.StackedModel.load(main.folders[0] / "model")
    said = model.probabilities([folders / name for name in record["split"]["test"]]).argmax(1)
    assert said.tolist() == record["predictions"]["Forest, validation rows"]


def test_no_fold_predicts_a_row_that_it_was_trained_on(folders, tmp_path, monkeypatch):
    trained_on, asked, train, infer = {}, [], stacking.train_learner, stacking.infer

    def spy_train(task, name, rows, stage=""):
        network, history = train(task, name, rows, stage)
        trained_on[network] = set(rows) | set(task.parts.valid) if stage else None
        return network, history

    def spy_infer(network, batches, *title):
        if trained_on[network] is not None:
            assert not trained_on[network] & set(batches.rows)
            asked.extend(batches.rows)
        return infer(network, batches, *title)

    monkeypatch.setattr(stacking, "train_learner", spy_train)
    monkeypatch.setattr(stacking, "infer", spy_infer)
    run = Run(load_collection(folders), replace(stacking.SMOKE, **TINY), "test", 0, torch.device("cpu"), tmp_path)
    results = stacking.out_of_fold(run)
    assert len(asked) == 3 * len(set(asked)) == 3 * len(results["split"]["train"])


def test_recorded_scores_follow_from_the_recorded_predictions():
    records = recorded("stacking")
    assert {record.experiment for record in records} >= {"main", "out-of-fold"}
    for record in records:
        assert (
            stacking.Settings(**{k: tuple(v) if isinstance(v, list) else v for k, v in record.settings.items()})
            == stacking.LAPTOP
        )
        assert [name.split("/")[0] for name in record["split"]["test"]] == [
            record["classes"][k] for k in record["truth"]
        ]
        assert len({name for names in record["split"].values() for name in names}) == record.data["pictures"]
        assert any(record["duplicates"]["test_has_trained_twin"]) == (record.experiment == "plain-split")
        for method, said in record["predictions"].items():
            for name, score in scores(record["truth"], said).items():
                assert record["scores"][method][name]["value"] == pytest.approx(score["value"], abs=1e-4)

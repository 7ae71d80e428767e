import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from artstyle.data.datasets import load_collection
from artstyle.data.releases import wikiart_lists
from artstyle.evaluate.experiments import Run
from artstyle.evaluate.results import by_experiment, recorded
from artstyle.papers import enaet
from artstyle.reproduction import reproduce

TINY = {"epochs": 2, "steps": 3, "batch": 4, "baseline_epochs": 1, "long_pictures": 6, "long_passes": 4}


def run(data, experiment="main", **changes):
    return reproduce("enaet", data, "smoke", out=data.parent / "out", experiment=experiment, settings=TINY | changes)


def task_of(data, scale="smoke", **changes):
    settings = replace(enaet.PAPER.scales[scale], **changes)
    chosen = enaet.select(load_collection(data), settings, 0)
    return enaet.Task(Run(chosen, settings, scale, 0, torch.device("cpu"), data.parent))


def test_held_out_pictures_never_enter_the_pool(folders, tmp_path, monkeypatch):
    """The user's unlabelled folder holds a copy of every labelled picture, and five new ones."""
    scans, studio = shutil.copytree(folders, tmp_path / "scans"), load_collection("studio")
    *new, loose = studio.take((studio.table["artist"] == "Fields B").to_numpy()).paths[:6]
    for path in new:
        shutil.copy(path, scans)
    shutil.copy(loose, folders)
    task = task_of(folders, unlabelled=str(scans), epochs=1, steps=16, batch=4)
    data, shown, read = task.run.data, set(), enaet.Pixels.__getitem__
    network = enaet.Enaet(3, task.run.settings)

    def noting(self, items):
        if torch.is_grad_enabled() and len(items) == 8 and network.training:
            shown.update(data.paths[row].name for row, _ in items)
        return read(self, items)

    monkeypatch.setattr(enaet.Pixels, "__getitem__", noting)
    monkeypatch.setattr(enaet, "Enaet", lambda *_: network)
    enaet.train(task)
    trained = {data.paths[row].name for row in task.parts.train}
    assert shown == trained | {path.name for path in [*new, loose]}
    assert not shown & {data.paths[row].name for row in np.r_[task.parts.valid, task.parts.test]}


def test_a_run_leaves_a_model_that_answers_as_it_did(folders):
    done = run(folders)
    (record,), model = done.records, enaet.EnaetModel.load(done.folders[0] / "model")
    said = model.probabilities([folders / name for name in record["images"]]).argmax(1)
    assert said.tolist() == record["predictions"][enaet.ENAET] and len(said) == 9
    assert "The commonest style" in record["scores"] and "<img src=x>" not in done.report.read_text("utf-8")


@pytest.mark.parametrize(
    ("experiment", "trials"), [("portions", 3), ("ablation", 6), ("leave-out", 6), ("weights", 4), ("long", 1)]
)
def test_each_trial_of_an_experiment_is_a_training_of_its_own(folders, empty_cache, experiment, trials):
    (record,) = run(folders, experiment).records
    steps = [int(torch.load(path)["history"][-1]["epoch"]) for path in empty_cache.rglob("*.pt")]
    assert len(record["scores"]) == trials + 1 and steps == [2] * trials
    task = task_of(folders)
    rows = task.parts.valid if experiment == "weights" else task.parts.test
    assert record["images"] == task.run.data.take(rows)["image"]


def test_a_resumed_run_ends_as_an_unbroken_one(folders, empty_cache, monkeypatch):
    task, step = task_of(folders, **TINY), enaet.Optimisers.step
    whole = enaet.train(task)[0].state_dict()
    shutil.rmtree(next(empty_cache.glob("checkpoints*")))

    def failing(self):
        if self.network.done == 4:
            raise KeyboardInterrupt
        step(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(enaet.Optimisers, "step", failing)
        enaet.train(task)
    assert len(list(empty_cache.rglob("*.pt"))) == 1
    resumed, history = enaet.train(task)
    assert len(history) == 2 and all(torch.equal(whole[key], value) for key, value in resumed.state_dict().items())


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(4, 30), st.integers(0, 99))
def test_the_split_is_capped_and_uses_each_row_once(sizes, cap, seed):
    labels = np.repeat([f"style {k}" for k in range(len(sizes))], sizes)
    labels = labels[enaet.capped(labels, cap, seed)]
    parts = enaet.paper_split(labels, np.arange(len(labels)), cap, seed)
    assert sorted(np.concatenate(parts)) == list(range(sum(min(size, cap) for size in sizes)))
    assert set(labels[parts.train]) == set(labels)


def test_the_published_lists_give_the_papers_counts(outside):
    styles = wikiart_lists(outside("ARTSTYLE_TEST_DATA") / "wikiart-lists")["style"].to_numpy()
    styles = styles[enaet.capped(styles, 1400, 0)]
    parts = enaet.paper_split(styles, np.arange(len(styles)), 1400, 0)
    assert [len(rows) for rows in parts] == [17567, 4000, 8616]


@given(st.integers(1, 4), st.integers(3, 20), st.integers(3, 20), st.integers(0, 99))
def test_views_stay_pictures_at_any_size(count, height, width, seed):
    torch.manual_seed(seed)
    pictures = torch.rand(count, 3, height, width)
    before = pictures.clone()
    views, targets = enaet.five_views(pictures)
    assert all(view.shape == pictures.shape and view.min() > -1e-6 and view.max() < 1 + 1e-6 for view in views)
    assert [target.shape[1] for target in targets] == list(enaet.KINDS.values()) and torch.equal(pictures, before)


def test_the_paper_settings_take_a_training_step(folders, empty_cache):
    task = task_of(folders, "paper", epochs=1, steps=1, batch=4)
    network, (line,) = enaet.train(task)
    with enaet.seeded(0):
        fresh = enaet.Enaet(3, task.run.settings)
    assert line["rate"] == 0.002 and network.done == 1
    assert not torch.equal(network.student.encoder[0].weight, fresh.student.encoder[0].weight)


def test_recorded_scores_follow_from_the_recorded_predictions():
    records = recorded("enaet")
    split = by_experiment(records)["main"]["split"]
    for record in records:
        assert record["images"] == split["valid" if record.experiment == "weights" else "test"]
        assert [name.split("/")[0] for name in record["images"]] == [record["classes"][k] for k in record["truth"]]
        for method, said in record["predictions"].items():
            accuracy = np.equal(said, record["truth"]).mean()
            assert record["scores"][method]["accuracy"]["value"] == pytest.approx(accuracy, abs=1e-4)

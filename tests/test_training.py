from dataclasses import dataclass, field, replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch import nn

from artstyle.data.collection import verified
from artstyle.data.datasets import load_collection
from artstyle.devices import mixed_precision, pick_device, seeded
from artstyle.errors import InputError
from artstyle.learn.backbones import load_backbone
from artstyle.learn.batches import Batches
from artstyle.learn.features import Encoder, Features
from artstyle.learn.inference import infer
from artstyle.learn.training import CrossEntropy, Recipe, fit

RECIPE = Recipe(epochs=5, rate=0.02, stop_after=5, cut_after=1)


class Small(nn.Sequential):
    def __init__(self, dropout=0.3):
        with seeded(0):
            super().__init__(nn.BatchNorm1d(512), nn.Dropout(dropout), nn.Linear(512, 3))

    def forward(self, maps):
        return super().forward(maps.mean((2, 3))), maps.mean((2, 3))


@dataclass
class Interrupted:
    """Cross-entropy that stops the run at a given call, as Ctrl-C would."""

    at: int = field(default=0, repr=False)
    calls: int = field(default=0, repr=False)

    def __call__(self, output, labels):
        self.calls += 1
        if self.calls == self.at:
            raise KeyboardInterrupt
        return CrossEntropy()(output, labels)


def examples(folders, device="cpu"):
    data, backbone = verified(load_collection(folders)), load_backbone("resnet18.a1_in1k", "none")
    features = Features(data, Encoder(backbone, 48, backbone.mean, backbone.std, torch.device(device)))
    rows, (_, labels) = np.random.default_rng(0).permutation(42), data.classes("label")
    train, valid = rows[:33], rows[33:]  # 33 in eights leaves a last batch of one
    return Batches(features, train, labels[train], size=8, seed=0), Batches(features, valid, labels[valid])


def test_the_loop_is_plain_adam(folders, empty_cache):
    train, valid = examples(folders)
    ours, reference = Small(dropout=0), Small(dropout=0)
    fit(ours, train, valid, replace(RECIPE, epochs=1), CrossEntropy())
    adam = torch.optim.Adam(reference.parameters(), RECIPE.rate)
    for features, labels in train:
        with mixed_precision(features.device):
            logits = reference(features)[0]
        nn.functional.cross_entropy(logits.float(), labels).backward()
        adam.step()
        adam.zero_grad()
    torch.testing.assert_close(ours.state_dict(), reference.state_dict(), atol=1e-4, rtol=0)


def test_a_resumed_run_ends_as_an_unbroken_one(folders, empty_cache, monkeypatch, tmp_path):
    train, valid = examples(folders)
    unbroken, resumed, whole, rest = Small(), Small(), Interrupted(), Interrupted()
    fit(unbroken, train, valid, RECIPE, whole)
    monkeypatch.setenv("ARTSTYLE_CACHE", str(tmp_path / "other"))
    with pytest.raises(KeyboardInterrupt):
        fit(Small(), train, valid, RECIPE, Interrupted(at=whole.calls // 2))
    fit(resumed, train, valid, RECIPE, rest)
    assert 0 < rest.calls < whole.calls
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


@pytest.mark.slow
def test_a_compiled_training_ends_as_a_plain_one(folders, empty_cache, monkeypatch, tmp_path):
    losses, recipe = [], replace(RECIPE, epochs=2, momentum=0.9, rate=0.002)
    for asked in "01":
        monkeypatch.setenv("ARTSTYLE_COMPILE", asked)
        monkeypatch.setenv("ARTSTYLE_CACHE", str(tmp_path / asked))
        with patch("torch.compile", wraps=torch.compile) as compiler:
            losses.append([line["train_loss"] for line in fit(Small(0), *examples(folders), recipe, CrossEntropy())])
        assert compiler.call_count == int(asked)
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


def test_a_finished_run_is_reused_unless_something_changed(folders, empty_cache):
    train, valid = examples(folders)

    def trains(batches=train, recipe=RECIPE, dropout=0.3):
        fit(Small(dropout), batches, valid, recipe, loss := Interrupted())
        return loss.calls > 0

    assert trains() and not trains()
    (checkpoint,) = empty_cache.rglob("*.pt")
    checkpoint.write_bytes(checkpoint.read_bytes()[:900])
    assert trains()
    assert trains(recipe=replace(RECIPE, seed=1))
    assert trains(batches=replace(train, labels=train.labels[::-1].copy()))
    assert trains(dropout=0.1)


def test_it_stops_early_and_keeps_the_best_epoch(folders, empty_cache):
    train, valid = examples(folders)
    valid = replace(valid, labels=(valid.labels + 1) % 3)  # so that learning makes the validation loss worse
    history = fit(network := Small(), train, valid, Recipe(30, 0.01, stop_after=3, cut_after=2), CrossEntropy())
    losses = [line["valid_loss"] for line in history]
    assert len(losses) == np.argmin(losses) + 4 < 30
    assert history[-1]["rate"] == pytest.approx(0.001)
    probabilities, _ = infer(network, valid)
    assert -np.log(probabilities[np.arange(9), valid.labels]).mean() == pytest.approx(min(losses), rel=1e-3)


def test_a_loss_that_is_not_finite_ends_the_run(folders, empty_cache):
    with pytest.raises(InputError, match="lower the rate"):
        fit(Small(), *examples(folders), RECIPE, CrossEntropy((np.inf, 1, 1)))


@pytest.mark.skipif(pick_device().type == "cpu", reason="needs a GPU")
def test_it_learns_on_a_gpu(folders, empty_cache):
    history = fit(network := Small(), *examples(folders, pick_device()), RECIPE, CrossEntropy())
    assert next(network.parameters()).device.type == pick_device().type
    assert history[-1]["train_accuracy"] > 0.9

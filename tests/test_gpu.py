"""What only a GPU can show. Nothing here needs a network: weights are random, and pictures generated."""

import shutil
import subprocess

import numpy as np
import pytest
import torch
from conftest import SHORT_RUNS

from artstyle.data.collection import verified
from artstyle.data.datasets import load_collection, samples
from artstyle.devices import mixed_precision, pick_device
from artstyle.learn.backbones import load_backbone
from artstyle.learn.features import Encoder, Features
from artstyle.papers import enaet, mcsnet
from artstyle.reproduction import load_paper, load_paper_model, reproduce

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(pick_device().type == "cpu", reason="there is no GPU")]
needs_cuda = pytest.mark.skipif(pick_device().type != "cuda", reason="there is no NVIDIA GPU")


@pytest.mark.parametrize("paper", ["stacking", "saff", "mcsnet", "enaet"])
def test_the_paper_scale_trains_and_leaves_a_model_that_opens_on_a_cpu(works, paper):
    known = vars(load_paper(paper).scales["paper"])
    changes = {key: value for key, value in SHORT_RUNS.items() if key in known} | {"pretrained": False}
    changes |= {"repeats": 1} if paper == "saff" else {}
    done = reproduce(paper, works, "paper", out=works.parent, settings=changes)
    assert done.records[0].machine["device"] != "cpu" and done.report.exists()
    pictures = load_collection(works).paths[:4]
    here, there = (load_paper_model(done.folders[0] / "model", device) for device in (None, "cpu"))
    ask = "opinions" if paper == "stacking" else "probabilities"  # a forest on one-hot answers is not continuous
    np.testing.assert_allclose(getattr(here, ask)(pictures), getattr(there, ask)(pictures), atol=0.05)


@needs_cuda
def test_two_processes_train_whole_networks(program, works, torchrun):
    """On a machine with one GPU they share it."""
    changes = SHORT_RUNS | {"pretrained": False, "train_from": "all", "views": 0, "backbone": "resnet18"}
    words = ["reproduce", "mcsnet", "enaet", "--data", works, "--scale", "smoke", "--out", works.parent]
    words += [f"--set={k}={v}" for k, v in changes.items() if k in vars(mcsnet.SMOKE) | vars(enaet.SMOKE)]
    subprocess.run([*torchrun, "--no-python", program, *words], check=True)
    assert [path.read_text("utf-8").count('"processes":2') for path in works.parent.glob("*/*/main.json")] == [1, 1]


@needs_cuda
def test_views_made_on_the_gpu_are_repeatable_and_distinct():
    s, backbone = mcsnet.Settings(size=64, margin=16), load_backbone("resnet18", pretrained=False)
    encoder = Encoder(backbone, s.size, (0, 0, 0), (1, 1, 1), pick_device(), s.margin)
    features = Features(verified(samples()), encoder, mcsnet.augmentation(s))
    views, plain = features[[(0, 1), (0, 2), (1, 1)]], features[[(0, 0)]]
    assert views.shape == (3, 3, 64, 64) and torch.allclose(features[[(0, 2)]][0], views[1], atol=0.01)
    assert (views[0] - views[1]).abs().mean() > 0.02 and abs(views[0].mean() - plain.mean()) < 0.05


@pytest.mark.parametrize("kind", enaet.KINDS)
def test_views_are_those_of_the_cpu_even_in_mixed_precision(kind):
    torch.manual_seed(0)
    pictures = torch.rand(16, 3, 48, 64, device=pick_device())
    with mixed_precision(pictures.device):
        (view,), (target,) = enaet.five_views(pictures, [kind])
    assert view.device == pictures.device
    torch.testing.assert_close(view.cpu(), enaet.transformed(kind, pictures.cpu(), target.cpu()), atol=2e-3, rtol=0)


def test_an_interrupted_training_resumes(folders, empty_cache, monkeypatch, capfd):
    settings, step = {"epochs": 3, "steps": 3, "long_pictures": 6, "long_passes": 18}, enaet.Optimisers.step

    def run():
        return reproduce("enaet", folders, "smoke", out=folders.parent, experiment="long", settings=settings)

    def failing(self):
        if self.network.done == 4:
            raise KeyboardInterrupt
        step(self)

    whole = run().records[0]["history"]
    shutil.rmtree(empty_cache)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(enaet.Optimisers, "step", failing)
        run()
    resumed = run().records[0]["history"]
    assert "resuming after epoch 1" in capfd.readouterr().err
    assert [line["train_loss"] for line in resumed] == pytest.approx([line["train_loss"] for line in whole], rel=0.1)

"""What only a GPU can show. Nothing here needs a network: weights are random, and pictures generated."""

import shutil

import numpy as np
import pytest
import torch

from artstyle.data.datasets import load_collection
from artstyle.data.sheets import write_sheet
from artstyle.devices import mixed_precision, pick_device
from artstyle.papers import enaet, mcsnet, saff, stacking
from artstyle.reproduction import reproduce

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(pick_device().type == "cpu", reason="there is no GPU")]

SHORT = {
    "stacking": (stacking.StackedModel, {"trees": 10}),
    "saff": (saff.SaffModel, {"max_works": 8, "variants": 5, "repeats": 1}),
    "mcsnet": (mcsnet.McsModel, {"label": "style"}),
    "enaet": (enaet.EnaetModel, {"steps": 5, "baseline_epochs": 1}),
}


@pytest.fixture
def sheet(tmp_path):
    studio = load_collection("studio")
    table = studio.table.groupby("artist").head(8)[["id", "image", "style", "artist", "department"]]
    write_sheet(table.assign(image=[str(studio.root / name) for name in table["image"]]), tmp_path / "works.csv")
    return tmp_path / "works.csv"


@pytest.mark.parametrize("paper", SHORT)
def test_the_paper_scale_trains_and_leaves_a_model_that_opens_on_a_cpu(sheet, paper):
    kind, changes = SHORT[paper]
    done = reproduce(paper, sheet, "paper", out=sheet.parent, settings=changes | {"pretrained": False, "epochs": 1})
    assert done.records[0].machine["device"] != "cpu" and done.report.exists()
    pictures = load_collection(sheet).paths[:4]
    here, there = (kind.load(done.folders[0] / "model", device) for device in (None, "cpu"))
    ask = "opinions" if paper == "stacking" else "probabilities"  # a forest on one-hot answers is not continuous
    np.testing.assert_allclose(getattr(here, ask)(pictures), getattr(there, ask)(pictures), atol=0.05)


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

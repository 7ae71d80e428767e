"""Small trainings that test_distributed.py runs alone and in two processes. Each process saves what it saw."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import torch.nn.functional as F
from test_training import Interrupted, examples
from torch import nn

from artstyle.devices import seeded
from artstyle.learn.features import Features
from artstyle.learn.inference import infer
from artstyle.learn.training import CrossEntropy, Recipe, fit
from artstyle.papers.mcsnet import McsLoss
from artstyle.papers.saff import EpisodeLoss, FewShot, SaffLoss
from artstyle.processes import rank, together

RECIPE = Recipe(epochs=2, rate=0.05, stop_after=2, momentum=0.9)


class Toy(nn.Module):
    """What MCS-Net returns, with no batch normalisation and nothing random unless there is `dropout`."""

    def __init__(self, dropout=0.0):
        super().__init__()
        with seeded(0):
            self.hidden, self.linear = nn.Sequential(nn.Dropout(dropout), nn.Linear(512, 16)), nn.Linear(16, 3)

    def forward(self, maps):
        hidden = self.hidden(maps.mean((2, 3)))
        return (
            self.linear(hidden),
            F.normalize(hidden),
            hidden.view(-1, 4, 2, 2).sigmoid(),
            hidden.view(-1, 4, 4).tanh(),
        )


@dataclass(frozen=True)
class ByShare(CrossEntropy):
    by_share = True


def trainings(train, valid):
    with seeded(0):
        few = FewShot(train.features.encoder.backbone, 8, "Relation")
    few.project[0] = nn.Identity()
    cases = {
        "weighted": (Toy(), CrossEntropy((1, 2, 3))),
        "triplet": (Toy(), SaffLoss(1, 0.2)),
        "contrastive": (Toy(), McsLoss(0.8, 0.6, 0.1, 0.5)),
        "episodes": (few, EpisodeLoss(few)),
        "by share": (Toy(), ByShare()),
    }
    for name, (network, loss) in cases.items():
        for size in (8, 10):  # last batches of nine, which is shared unevenly, and of three, which is not shared
            history = fit(network, replace(train, size=size), valid, RECIPE, loss)
        yield name, {"weights": network.state_dict(), "losses": [line["train_loss"] for line in history]}


def resumed(train, valid):
    whole, broken, again, rest = Toy(0.3), Toy(0.3), Toy(0.3), Interrupted()
    broken.extra_repr = again.extra_repr = lambda: "with a checkpoint of its own"
    fit(whole, train, valid, RECIPE, Interrupted())
    with suppress(KeyboardInterrupt):
        fit(broken, train, valid, RECIPE, Interrupted(at=7))
    fit(again, train, valid, RECIPE, rest)
    return {"whole": whole.state_dict(), "again": again.state_dict(), "calls": rest.calls}


if __name__ == "__main__":
    folders, out = map(Path, sys.argv[1:])
    computing = patch.object(Features, "compute", autospec=True, side_effect=Features.compute)
    with together(torch.device("cpu")), patch("torch.cpu.get_capabilities", dict), computing as compute:  # in float32
        train, valid = examples(folders)
        seen = {"trainings": dict(trainings(train, valid)), "resumed": resumed(train, valid)}
        seen["computed"] = [row for call in compute.call_args_list for row, _ in call.args[1]]
        everything = replace(valid, rows=np.arange(42), labels=np.zeros(42, np.int64), size=13)
        seen["probabilities"] = torch.from_numpy(infer(Toy(), everything)[0])
        torch.save(seen, out / f"{rank()}.pt")

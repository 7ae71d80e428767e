"""A training step of each paper on a GPU, beside eager float32 with augmentation picture by picture.

Networks, batches and losses are those of the `paper` scale, with random weights, on generated pictures.
"""

import copy
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from harness import empty_cache, record, timed
from PIL import Image
from views import drawn_for_pillow, with_pillow

from artstyle.data.datasets import load_collection
from artstyle.data.images import read_picture
from artstyle.evaluate.experiments import Run
from artstyle.learn.batches import Batches
from artstyle.learn.training import Recipe, fit
from artstyle.papers import enaet, mcsnet, saff, stacking


@dataclass(frozen=True)
class Settings:
    scale: str = "paper"
    steps: int = 20  # of the plain loop, after five to warm up
    epochs: int = 3  # of ours; the last is timed


def pillow_views(size: int, count: int) -> Callable[..., Any]:
    """EnAET's `five_views`, a picture at a time."""
    parameters = drawn_for_pillow(size, count)

    def views(pictures: torch.Tensor, kinds: Any) -> Any:
        each = map(Image.fromarray, (255 * pictures).byte().permute(0, 2, 3, 1).cpu().numpy())
        made = torch.from_numpy(with_pillow(list(each), parameters)).to(pictures.device).unflatten(0, (count, 5))
        return list(made.permute(1, 0, 4, 2, 3)), [enaet.draw(kind, count, pictures.device) for kind in kinds]

    return views


def plain_ms(network: Any, train: Batches, recipe: Recipe, loss: Any, steps: int) -> dict[str, float]:
    """PyTorch's defaults, on pictures already decoded; and again with the views made beforehand, as if by workers."""
    features, device = train.features, train.features.encoder.device
    network = copy.deepcopy(network).to(device).train()
    (items, labels), how = next(train.planned()), features.augmentation
    pictures = [read_picture(features.paths[row], how.size, square=True) for row, _ in items]
    labels = torch.tensor(labels, device=device)
    if is_enaet := isinstance(network, enaet.Enaet):
        optimiser, views = enaet.Optimisers(network), pillow_views(how.size, len(labels))
    else:
        optimiser = (torch.optim.SGD if recipe.momentum else torch.optim.Adam)(network.parameters(), 1e-5)

    def batch() -> torch.Tensor:
        made = pictures if is_enaet else [how.apply(picture, seed) for seed, picture in enumerate(pictures)]
        return features.encoder(made).contiguous()

    def run(inputs: Callable[[], torch.Tensor], count: int) -> None:
        for _ in range(count):
            loss(network(inputs()), labels).backward()
            optimiser.step()
            optimiser.zero_grad()
        next(network.parameters()).sum().item()  # reading a value waits for a GPU to finish

    found, ready = {}, batch()
    for name, inputs in {"plain": batch, "plain, views ready": lambda: ready}.items():
        with ExitStack() as patches:
            if is_enaet:
                made = views(ready[: len(labels)], enaet.KINDS)
                patches.enter_context(
                    patch.object(enaet, "five_views", views if name == "plain" else lambda *_, m=made: m)
                )
            run(inputs, 5)
            found[name] = 1000 * timed(run, inputs, steps)[0] / steps
    return found


def trainings(run: Run[Settings]) -> Iterator[tuple[Any, str, Callable[[], Any]]]:
    """Each paper's module, and a name and a call for each network that its main experiment spends its time on."""

    def run_of(paper: Any, **changes: Any) -> Run[Any]:
        s = replace(paper.PAPER.scales[run.settings.scale], pretrained=False, **changes)
        return Run(paper.select(run.data, s, 0), s, run.settings.scale, 0, run.device, Path(tempfile.gettempdir()))

    posed = stacking.pose(run_of(stacking))
    for name in posed.features:
        yield stacking, name, lambda name=name: stacking.train_learner(posed, name, posed.parts.train)
    yield saff, "SAFF", lambda: saff.train_departments(saff.Task(run_of(saff, max_works=160)), 0)
    for method in (mcsnet.PLAIN, mcsnet.CAL, mcsnet.MCS):
        yield mcsnet, method, lambda method=method: mcsnet.train(mcsnet.Task(run_of(mcsnet)), method)
    yield enaet, "EnAET", lambda: enaet.train(enaet.Task(run_of(enaet, steps=40)))


def compared(run: Run[Settings]) -> dict[str, Any]:
    s, lines = run.settings, []

    def both(network: Any, train: Batches, valid: Batches, recipe: Recipe, loss: Any, *more: Any, **named: Any) -> Any:
        plain_loss = mcsnet.CalLoss(copy.deepcopy(network).to(run.device)) if isinstance(loss, mcsnet.CalLoss) else loss
        lines[-1]["ms"] = plain_ms(network, train, recipe, plain_loss, s.steps)
        two = replace(valid, rows=valid.rows[:2], labels=valid.labels[:2], views=(0,))
        history = fit(network, train, two, replace(recipe, epochs=s.epochs), loss, *more, **named)
        lines[-1]["ms"]["artstyle"] = 1000 * history[-1]["seconds"] / len(train)
        lines[-1]["batch"] = train.size
        print(lines[-1], file=sys.stderr)
        return history

    for paper, name, train in trainings(run):
        lines.append({"paper": paper.PAPER.name, "network": name})
        with patch.object(paper, "fit", both):
            train()
    return {"steps": lines}


if __name__ == "__main__":
    studio = load_collection("studio")
    with empty_cache():
        record("steps", studio, Settings(), compared, "cuda")

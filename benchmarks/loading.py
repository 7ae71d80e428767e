"""Three epochs of loading and augmenting 2-megapixel JPEGs, beside ImageFolder. ARTSTYLE_DATA must hold wikiart/."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from harness import drawn, empty_cache, enlarged, record, timed
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from artstyle.data.collection import Collection, verified
from artstyle.data.datasets import load_collection
from artstyle.devices import reuse_freed_memory
from artstyle.evaluate.experiments import Run
from artstyle.learn.backbones import load_backbone
from artstyle.learn.batches import Batches
from artstyle.learn.features import Encoder, Features
from artstyle.papers import mcsnet


@dataclass(frozen=True)
class Settings:
    epochs: int = 3


def ours(data: Collection, encoder: Encoder, epochs: int) -> int:
    features, views = Features(data, encoder, mcsnet.augmentation(mcsnet.Settings())), range(1, epochs + 1)
    batches = Batches(features, np.arange(len(data)), data.classes("label")[1], views, seed=0)
    batches.prepare()
    return sum(len(pixels) for epoch in range(epochs) for pixels, _ in replace(batches, epoch=epoch))


def image_folder(folder: Path, encoder: Encoder, epochs: int) -> int:
    steps = [v2.ToImage(), v2.Resize((256, 256)), v2.RandomRotation(15), v2.RandomCrop(224), v2.RandomHorizontalFlip()]
    steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(encoder.mean, encoder.std)]
    workers = {"num_workers": cv2.getNumberOfCPUs(), "persistent_workers": True}
    loader = torch.utils.data.DataLoader(ImageFolder(folder, v2.Compose(steps)), 32, shuffle=True, **workers)
    return sum(len(pixels) for _ in range(epochs) for pixels, _ in loader)


def compared(run: Run[Settings]) -> dict[str, Any]:
    backbone, found = load_backbone("resnet18", pretrained=False), {}
    encoder = Encoder(backbone, 224, backbone.mean, backbone.std, run.device, margin=32)
    with enlarged(run.data) as folder, empty_cache():
        found["check"], data = timed(lambda: verified(load_collection(folder)))
        ways = {"peer": (image_folder, folder), "artstyle": (ours, data), "warm": (ours, data)}
        for name, (way, pictures) in ways.items():
            found[name], count = timed(way, pictures, encoder, run.settings.epochs)
            assert count == run.settings.epochs * len(run.data)
    return found


if __name__ == "__main__":
    reuse_freed_memory()
    record("loading", drawn("wikiart", 400), Settings(), compared)

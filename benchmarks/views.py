"""Making one EnAET step's five views, beside doing it a picture at a time with Pillow."""

import timeit
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from harness import record
from numpy.typing import NDArray
from PIL import Image, ImageEnhance

from artstyle.data.datasets import samples
from artstyle.data.images import read_picture
from artstyle.devices import pick_device, reuse_freed_memory
from artstyle.evaluate.experiments import Run
from artstyle.papers.enaet import KINDS, affine_matrices, draw, draw_corners, five_views, homographies

ENHANCERS = (ImageEnhance.Color, ImageEnhance.Contrast, ImageEnhance.Brightness, ImageEnhance.Sharpness)


@dataclass(frozen=True)
class Settings:
    sizes: tuple[int, ...] = (32, 96, 224)
    batch: int = 128
    repeats: int = 15


def drawn_for_pillow(size: int, count: int) -> list[list[Any]]:
    """Each picture's parameters as Pillow takes them. They are drawn outside its time, though inside ours."""
    cpu, to_pixels = torch.device("cpu"), np.array([[size / 2, 0, size / 2], [0, size / 2, size / 2], [0, 0, 1]])
    projective = torch.nn.functional.pad(homographies(draw_corners(count, cpu)), (0, 1), value=1).view(-1, 3, 3)
    matrices = torch.stack([projective, *(affine_matrices(draw(kind, count, cpu)) for kind in list(KINDS)[1:4])], 1)
    backwards = to_pixels @ np.linalg.inv(matrices.numpy()) @ np.linalg.inv(to_pixels)
    coefficients = (backwards / backwards[..., 2:, 2:]).reshape(count, 4, 9)[..., :8].tolist()
    return [[*warps, (1 + 0.8 * draw("ccbs", 1, cpu))[0].tolist()] for warps in coefficients]


def with_pillow(pictures: list[Image.Image], parameters: list[list[Any]]) -> NDArray[np.float32]:
    """The same views, as the same array of floats."""
    views = []
    for picture, (*warps, factors) in zip(pictures, parameters, strict=True):
        for place, coefficients in enumerate(warps):
            method = Image.Transform.AFFINE if place else Image.Transform.PERSPECTIVE
            views.append(picture.transform(picture.size, method, coefficients, Image.Resampling.BILINEAR, 1, "grey"))
        for enhancer, factor in zip(ENHANCERS, factors, strict=True):
            picture = enhancer(picture).enhance(factor)
        views.append(picture)
    return np.stack([np.asarray(view) for view in views]) / np.float32(255)


def milliseconds(run: Run[Settings], size: int) -> dict[str, float]:
    """The median time of each way, taken in turns."""
    s = run.settings
    arrays = np.resize([read_picture(path, size, square=True) for path in run.data.paths], (s.batch, size, size, 3))
    pictures, parameters = list(map(Image.fromarray, arrays)), drawn_for_pillow(size, s.batch)
    batch = torch.from_numpy(arrays).permute(0, 3, 1, 2).to(run.device)

    def ours() -> float:
        return five_views(batch / 255)[0][-1][0, 0, 0, 0].item()  # reading a value waits for a GPU to finish

    ways = {"artstyle": ours, "Pillow": lambda: with_pillow(pictures, parameters)}
    times = [[timeit.timeit(way, number=1) for way in ways.values()] for _ in range(s.repeats)]
    return dict(zip(ways, (1000 * np.median(times, 0)).tolist(), strict=True))


if __name__ == "__main__":
    reuse_freed_memory()
    torch.set_num_threads(1)  # as Pillow has
    device = pick_device().type
    record(
        f"views-{device}",
        samples(),
        Settings(),
        lambda r: {str(n): milliseconds(r, n) for n in r.settings.sizes},
        device,
    )

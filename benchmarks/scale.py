"""How listing, reading, splitting and fitting grow from 8,000 generated pictures to 80,000; and one huge scan."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyvips
import torch
from harness import record

from artstyle.apply.classifier import PRESETS, Lesson, fit_classifier
from artstyle.data.collection import verified
from artstyle.data.datasets import load_collection, samples
from artstyle.data.duplicates import sketch, twin_pairs
from artstyle.data.sheets import write_sheet
from artstyle.data.splits import groups_of, split
from artstyle.devices import pick_device, reuse_freed_memory
from artstyle.evaluate.experiments import Run
from artstyle.evaluate.results import peak_gb
from artstyle.learn.descriptors import PER_LAYER, Descriptors


@dataclass(frozen=True)
class Settings:
    sizes: tuple[int, ...] = (8000, 80_000)
    classes: int = 27
    layers: int = 6


class Generated(Descriptors):
    """Random descriptors of the true length: describing 80,000 pictures takes hours, and is plainly linear."""

    def prepare(self, items: Any) -> None:
        if not hasattr(self, "parts"):
            self.parts = torch.randn(1010, self.layers * PER_LAYER).half()

    def stored(self, items: Sequence[tuple[int, int]]) -> torch.Tensor:
        rows = torch.tensor(items)[:, 0]
        return self.parts[rows % 997] + self.parts[rows % 1009]


def at_size(folder: Path, count: int, s: Settings) -> dict[str, Any]:
    rng, seconds, sketches = np.random.default_rng(0), {}, []
    for number in range(count):
        picture = cv2.resize(rng.integers(0, 256, (16, 16, 3), np.uint8), (96, 96), interpolation=cv2.INTER_CUBIC)
        (folder / f"{number % s.classes}").mkdir(exist_ok=True)
        cv2.imwrite(str(folder / f"{number % s.classes}" / f"{number}.jpg"), picture)
        sketches.append(sketch(picture))

    def timed(step: str, work: Callable[..., Any], *arguments: Any) -> Any:
        started, result = time.perf_counter(), work(*arguments)
        seconds[step] = time.perf_counter() - started
        return result

    listed = timed("Listing class folders", load_collection, folder)
    write_sheet(listed.table, folder / "sheet.csv")
    timed("Listing a sheet", load_collection, folder / "sheet.csv")
    data = timed("Reading, with the search for duplicates", verified, listed)
    timed("That search alone", twin_pairs, np.stack(sketches))
    timed("Splitting", split, data, "label")
    lesson = Lesson(
        data, "label", groups_of(data), replace(PRESETS["fast"], layers=s.layers, worn=0), pick_device("cpu")
    )
    lesson.descriptors, lesson.gauge = Generated(data, lesson.descriptors.tower, lesson.settings.layers), np.arange(1)
    timed("Fitting the head", fit_classifier, lesson, np.arange(count))
    return {"seconds": seconds, "peak_gb": peak_gb()}


def huge_scan(path: Path, **options: Any) -> float:
    """The peak memory, in GB, of a process that reads a 200-megapixel file."""
    picture = pyvips.Image.new_from_file(samples().paths[0])
    picture.resize(16_330 / picture.width, vscale=12_250 / picture.height, kernel="nearest").write_to_file(
        path, **options
    )
    reading = "import sys; from artstyle.data.images import read_picture; read_picture(sys.argv[1])"
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    return int(subprocess.check_output([sys.executable, "-c", f"{reading}; {peak}", path])) * 1024 / 1e9


def growth(run: Run[Settings]) -> dict[str, Any]:
    scans = {"JPEG": ("a.jpg", {}), "progressive JPEG": ("b.jpg", {"interlace": True}), "TIFF": ("a.tif", {})}
    results: dict[str, Any] = {"sizes": {}}
    with tempfile.TemporaryDirectory() as folder:
        results["scans"] = {kind: huge_scan(Path(folder) / name, **options) for kind, (name, options) in scans.items()}
    for count in run.settings.sizes:
        with tempfile.TemporaryDirectory() as folder:
            results["sizes"][count] = at_size(Path(folder), count, run.settings)
    return results


if __name__ == "__main__":
    reuse_freed_memory()
    record("scale", samples(), Settings(), growth)

"""What the benchmarks share: clocks, large pictures, and the record."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from artstyle.data.collection import Collection
from artstyle.data.datasets import load_collection
from artstyle.data.images import in_threads
from artstyle.devices import pick_device
from artstyle.evaluate.experiments import Run

HERE = Path(__file__).resolve().parent
PROGRAM = Path(sys.executable).with_name("artstyle")


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def process(*words: object) -> tuple[float, str]:
    """The seconds that a whole process takes, and what it prints."""
    return timed(lambda: subprocess.check_output(list(map(str, words)), text=True))


def peer(name: str, *words: object) -> tuple[float, str]:
    """The same, for a script in peers/."""
    return process(sys.executable, HERE / "peers" / f"{name}.py", *words)


def drawn(name: str, count: int) -> Collection:
    """A seeded sample of a data set."""
    data = load_collection(name)
    return data.take(np.random.default_rng(0).permutation(len(data))[:count])


@contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, ARTSTYLE_CACHE=cache):
        yield


@contextmanager
def enlarged(data: Collection) -> Iterator[Path]:
    """A folder for each artist, of 2-megapixel JPEGs. Grain is added, or they would decode faster than real ones."""
    grain = np.random.default_rng(0).normal(0, 5, (1200, 1680, 1)).astype(np.int16).repeat(3, 2)

    def write(row: tuple[Path, str]) -> None:
        large = cv2.resize(cv2.imread(str(row[0])), (1680, 1200), interpolation=cv2.INTER_CUBIC)
        (target := Path(folder) / (row[1] or "unknown")).mkdir(exist_ok=True)
        cv2.imwrite(
            str(target / f"{row[0].stem}.jpg"), cv2.add(large, grain, dtype=cv2.CV_8U), [cv2.IMWRITE_JPEG_QUALITY, 90]
        )

    with tempfile.TemporaryDirectory() as folder:
        list(in_threads(write, zip(data.paths, data["artist"], strict=True)))
        yield Path(folder)


def record(name: str, data: Collection, settings: Any, experiment: Callable[..., Any], device: str = "cpu") -> None:
    """Run `experiment`, and write its record in data/results/benchmarks/ in place of any of that name."""
    out = HERE.parent / "data" / "results" / "benchmarks"
    run = Run(data, settings, "benchmark", 0, pick_device(device), out)
    print(run.record("benchmarks", name, experiment).results)
    for older in set(out.glob(f"*/{name}.json")) - {run.folder / f"{name}.json"}:
        older.unlink()

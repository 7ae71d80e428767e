"""Commands on few and many large JPEGs: cold, warm, and from Python. ARTSTYLE_DATA must hold best-artworks/."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import PROGRAM, empty_cache, enlarged, process, record, timed

from artstyle.apply.evaluate import evaluate
from artstyle.apply.indexing import index
from artstyle.apply.recognizer import identify, similar
from artstyle.apply.train import train
from artstyle.data.check import check
from artstyle.data.datasets import load_collection
from artstyle.evaluate.experiments import Run
from artstyle.progress import quiet


@dataclass(frozen=True)
class Settings:
    sizes: tuple[int, ...] = (12, 120)


def timings(folder: Path, out: Path) -> dict[str, dict[str, float]]:
    model, guide, one = out / "model", out / "index", min(folder.rglob("*.jpg"))
    jobs = {
        "check": ([folder], lambda: check(folder)),
        "train": ([folder, "--preset", "fast", "--out", model], lambda: train(folder, model, preset="fast")),
        "evaluate": ([model, folder], lambda: evaluate(model, folder)),
        "index": ([folder, "--out", guide], lambda: index(folder, guide)),
        "identify": ([guide, one], lambda: list(identify(guide, one))),
        "similar": ([guide, one], lambda: similar(guide, one)),
    }
    found = {}
    for name, (words, call) in jobs.items():
        found[name] = {"cold": process(PROGRAM, name, *words)[0]}
        if name in ("train", "index"):  # the others keep nothing
            found[name]["warm"] = process(PROGRAM, name, *words)[0]
        with quiet():
            found[name]["python"] = timed(call)[0]
    return found


def at_each_size(run: Run[Settings]) -> dict[str, Any]:
    found = {}
    for size in run.settings.sizes:
        few = run.data.take(run.data.table.groupby("artist").head(size // 4).index.to_numpy())
        with enlarged(few) as folder, empty_cache(), tempfile.TemporaryDirectory() as out:
            found[size] = timings(folder, Path(out))
    return found


if __name__ == "__main__":
    data = load_collection("best-artworks")
    four = data.table[data.table["artist"].isin(["Claude_Monet", "Edgar_Degas", "Rembrandt", "Titian"])]
    record("commands", data.take(four.groupby("artist").head(30).index.to_numpy()), Settings(), at_each_size)

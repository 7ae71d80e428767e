"""`train --preset fast` beside a fastai ResNet-18, on fifty artists. ARTSTYLE_DATA must hold best-artworks/."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import PROGRAM, empty_cache, peer, process, record

from artstyle.data.datasets import load_collection
from artstyle.evaluate.experiments import Run
from artstyle.evaluate.results import by_experiment, recorded


@dataclass(frozen=True)
class Settings:
    preset: str = "fast"


def compared(run: Run[Settings]) -> dict[str, Any]:
    tested = run.data.table["image"].isin(by_experiment(recorded("stacking"))["main"]["split"]["test"])
    table = run.data.table[["image", "artist"]].assign(image=run.data.paths)
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        train, test, both, model = (Path(folder) / name for name in ("train.csv", "test.csv", "both.csv", "model"))
        for sheet, rows in {train: table[~tested], test: table[tested], both: table.assign(test=tested)}.items():
            rows.to_csv(sheet, index=False)
        seconds = process(PROGRAM, "train", train, "--out", model, "--preset", run.settings.preset)[0]
        ours = {
            "seconds": seconds,
            "accuracy": json.loads(process(PROGRAM, "evaluate", model, test, "--json")[1])["accuracy"],
        }
        print(ours, flush=True)
        seconds, said = peer("fastai_resnet", both)
    return {"tested": tested.sum(), "artstyle": ours, "peer": {"seconds": seconds, "accuracy": float(said.split()[-1])}}


if __name__ == "__main__":
    record("train", load_collection("best-artworks"), Settings(), compared)

"""`predict --model style` on 2-megapixel JPEGs, beside a transformers loop. ARTSTYLE_DATA must hold wikiart/."""

from dataclasses import dataclass
from statistics import median
from typing import Any

import torch
from harness import PROGRAM, drawn, empty_cache, enlarged, peer, process, record, timed

from artstyle.apply.predict import load_model, predict
from artstyle.data.images import read_picture
from artstyle.devices import reuse_freed_memory
from artstyle.evaluate.experiments import Run
from artstyle.learn.descriptors import described
from artstyle.learn.siglip import LAYERS, PATCH, WIDTH


@dataclass(frozen=True)
class Settings:
    repeats: int = 5  # of the short commands


def near_the_peak(run: Run[Settings]) -> dict[str, float]:
    """GFLOP/s of one large float32 product, and of describing pictures."""
    square, sight = torch.randn(2048, 2048), load_model("style").sight
    peak = 2 * 2048**3 / min(timed(torch.mm, square, square)[0] for _ in range(10))
    tower, pictures = sight.tower(run.device), [read_picture(path, sight.side, True) for path in run.data.paths[:16]]
    tokens, seconds = (sight.side // PATCH) ** 2, min(timed(described, tower, pictures)[0] for _ in range(3))
    operations = len(pictures) * LAYERS * tokens * 2 * (12 * WIDTH**2 + 2 * tokens * WIDTH)
    return {"float32": peak / 1e9, "describing": operations / seconds / 1e9}


def compared(run: Run[Settings]) -> dict[str, Any]:
    with enlarged(run.data) as folder, empty_cache():
        one, repeats = min(folder.rglob("*.jpg")), range(run.settings.repeats)
        process(PROGRAM, "predict", one)  # fetches the weights for both
        peer("transformers_loop", one)  # and its processor's settings
        ours, theirs = process(PROGRAM, "predict", folder, "--model", "style"), peer("transformers_loop", folder)
        assert len(ours[1].splitlines()) == len(theirs[1].splitlines()) == len(run.data)
        return {
            "many": {"artstyle": ours[0], "peer": theirs[0]},
            "one": {
                "artstyle": median(process(PROGRAM, "predict", one)[0] for _ in repeats),
                "peer": median(peer("transformers_loop", one)[0] for _ in repeats[:3]),
            },
            "help": median(process(PROGRAM, "--help")[0] for _ in repeats),
            "python": timed(list, predict(folder, "style", device="cpu"))[0],
            "gflops": near_the_peak(run),
        }


if __name__ == "__main__":
    reuse_freed_memory(large_too=False)
    record("predict", drawn("wikiart", 400), Settings(), compared)

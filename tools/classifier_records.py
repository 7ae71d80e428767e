"""Run the classifier's experiments by name. The last three also rewrite the package's ready models."""

import sys
from pathlib import Path

from artstyle.apply import study
from artstyle.data.datasets import load_collection
from artstyle.devices import pick_device, reuse_freed_memory
from artstyle.evaluate.experiments import Run

if __name__ == "__main__":
    reuse_freed_memory()
    out = Path(__file__).resolve().parent.parent / "data" / "results" / "classifier"
    for name in sys.argv[1:] or study.EXPERIMENTS:
        data, preset, settings, experiment = study.EXPERIMENTS[name]
        collection = load_collection(data) if data else study.style_collection()
        Run(collection, settings, preset, 0, pick_device(), out).record("classifier", name, experiment)

"""Run the recogniser's experiment on real photos."""

from pathlib import Path

from artstyle.apply.fieldwork import Settings, field_test, merged
from artstyle.devices import pick_device
from artstyle.evaluate.experiments import Run

if __name__ == "__main__":
    out = Path(__file__).resolve().parent.parent / "data" / "results" / "recognizer"
    Run(merged(), Settings(), "full", 0, pick_device("cpu"), out).record("recognizer", "photos", field_test)

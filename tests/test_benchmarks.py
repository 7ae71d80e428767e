"""The GPU's benchmark, cut down so that a machine without one keeps it working. Nothing here asserts a speed."""

import pytest

from artstyle.data.datasets import load_collection
from artstyle.devices import pick_device
from artstyle.evaluate.experiments import Run

pytestmark = pytest.mark.slow


def test_every_network_is_timed_each_way(root, works, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(root / "benchmarks")
    import steps

    settings = steps.Settings("smoke", steps=1, epochs=1)
    found = steps.compared(Run(load_collection(works), settings, "benchmark", 0, pick_device("cpu"), tmp_path))["steps"]
    assert [line["paper"] for line in found] == ["stacking"] * 3 + ["saff"] + ["mcsnet"] * 3 + ["enaet"]
    assert all(line["ms"].keys() == {"plain", "plain, views ready", "artstyle"} for line in found)

"""What an earlier release stored still opens, and answers as it did then."""

import json

import pytest

from artstyle.apply.predict import predict
from artstyle.apply.recognizer import identify
from artstyle.data.datasets import samples
from artstyle.evaluate.results import load_record
from artstyle.reproduction import load_paper_model


@pytest.fixture
def first(root):
    return root / "tests" / "released" / "1"


@pytest.mark.parametrize("model", ["classifier", "mcsnet"])
def test_a_model(first, model):
    found = predict(samples().paths[:2], first / model, loader=load_paper_model)
    for answer, then in zip(found, json.loads((first / "answers.json").read_text("utf-8"))[model], strict=True):
        assert answer["label"] == next(iter(then))
        assert answer["probability"] == pytest.approx(then[answer["label"]], abs=0.05)  # bfloat16's rounding


def test_a_record_and_an_index(first):
    assert load_record(first / "classifier" / "record.json")["label"] == "style"
    assert [answer["id"] for answer in identify(first / "index", samples().paths[5:7])] == [None, "harvest"]

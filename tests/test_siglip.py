"""Our towers against those of the `transformers` library."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from artstyle.data.datasets import samples
from artstyle.data.images import read_picture
from artstyle.learn import siglip
from artstyle.learn.descriptors import Sight

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def reference():
    return AutoModel.from_pretrained(siglip.SIGLIP).requires_grad_(False)


@pytest.mark.parametrize("side", [224, 160])
def test_pictures(reference, side):
    pictures = [read_picture(path, side, square=True) for path in samples().paths[:2]]
    pixels = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 127.5 - 1
    wanted = reference.vision_model(pixels, interpolate_pos_encoding=True).pooler_output
    towers = siglip.PictureTower(CPU, torch.float32), siglip.PictureTower(CPU), Sight(side).tower(CPU)
    plain, usual, fastest = (tower.pooled(list(tower.layers(pictures))[-1]) for tower in towers)
    torch.testing.assert_close(plain, wanted, atol=2e-3, rtol=0)
    assert torch.cosine_similarity(usual, wanted).min() > 0.999  # in bfloat16, where the processor has it
    assert torch.cosine_similarity(fastest, wanted).min() > 0.99  # in INT8, likewise


def test_captions(reference):
    captions = ["A painting of Stars, at night.", "Dürer's  Ukiyo-e", "long " * 80]
    tokens = AutoTokenizer.from_pretrained(siglip.SIGLIP)(
        captions, padding="max_length", truncation=True, max_length=64, return_tensors="pt"
    )
    wanted = reference.text_model(tokens["input_ids"]).pooler_output
    assert torch.cosine_similarity(siglip.TextTower(CPU)(captions), wanted).min() > 0.999

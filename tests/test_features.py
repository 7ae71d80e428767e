import shutil
from dataclasses import replace
from unittest.mock import patch

import pytest
import torch

from artstyle.data.collection import verified
from artstyle.data.datasets import load_collection, samples
from artstyle.learn.backbones import load_backbone
from artstyle.learn.features import Encoder, Features
from artstyle.learn.views import A, Augmentation


@pytest.fixture(scope="module")
def encoder():
    backbone = load_backbone("resnet18.a1_in1k", "layer2")
    return Encoder(backbone, 48, backbone.mean, backbone.std, torch.device("cpu"))


def test_a_changed_picture_never_gets_its_old_features(folders, encoder):
    data = verified(load_collection(folders))
    before = Features(data, encoder)[[(0, 0)]]
    shutil.copy(samples().paths[0], data.paths[0])
    after = Features(verified(load_collection(folders)), encoder)[[(0, 0)]]
    assert not torch.equal(before, after)
    assert torch.equal(after, encoder([encoder.read(samples().paths[0])]))


def test_all_that_changes_a_feature_changes_its_place(encoder):
    data = verified(samples())
    encoders = [
        encoder,
        replace(encoder, size=64),
        replace(encoder, mean=(0, 0, 0)),
        replace(encoder, backbone=load_backbone("resnet18.a1_in1k", "layer3")),
        replace(encoder, backbone=load_backbone("resnet18.a1_in1k", "layer2", pretrained=False)),
    ]
    turns = [Augmentation(lambda angle=angle: [A.Rotate(angle)], 48) for angle in (10, 20)]
    caches = [Features(data, other) for other in encoders] + [Features(data, encoder, turn) for turn in turns]
    assert len({features.identity for features in caches}) == len(caches)


@pytest.mark.parametrize("recurring", [False, True])
def test_with_nothing_frozen_a_file_is_decoded_once_and_its_views_are_the_same(empty_cache, recurring):
    data, backbone = verified(samples()), load_backbone("resnet18", pretrained=False)
    encoder = Encoder(backbone, 48, backbone.mean, backbone.std, torch.device("cpu"))
    features = Features(data, encoder, Augmentation(lambda: [A.Rotate(30, p=1)], 48, recurring))
    items = [(0, 0), (0, 1), (1, 1), (1, 2)]
    wanted = encoder(map(features.picture, items))
    features.prepare(items)
    with patch("artstyle.learn.views.read_picture", side_effect=AssertionError("decoded again")):
        assert torch.equal(features[items], wanted)
    assert len(list(empty_cache.rglob("*.npy"))) == (4 if recurring else 2)


@pytest.mark.parametrize("kept", [0, 40, 500])
def test_an_entry_cut_short_is_computed_again(empty_cache, encoder, kept):
    features = Features(verified(samples()), encoder)
    whole = features[[(0, 0)]]
    (entry,) = empty_cache.rglob("*.npy")
    entry.write_bytes(entry.read_bytes()[:kept])
    assert torch.equal(Features(verified(samples()), encoder)[[(0, 0)]], whole)

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st

from artstyle.data.collection import Collection, verified
from artstyle.data.datasets import load_collection
from artstyle.data.splits import deal, listed_split, sample, shielded, split
from artstyle.errors import InputError, UnsuitedData

fractions = st.sampled_from([(0.8, 0.1, 0.1), (0.6, 0.2, 0.2), (1, 1, 1, 1, 1), (0.1, 0.9)])
seeds = st.integers(0, 1000)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 40)), min_size=1, max_size=120), fractions, seeds)
def test_parts_cover_the_rows_once_and_share_no_group(rows, fractions, seed):
    labels, groups = np.array(rows).T
    parts = deal(labels, groups, fractions, seed)
    assert sorted(np.concatenate(parts)) == list(range(len(rows)))
    assert sum(len(set(groups[part])) for part in parts) == len(set(groups))
    assert set(labels[parts[0]]) == set(labels)
    assert all(map(np.array_equal, parts, deal(labels, groups, fractions, seed)))


@given(st.lists(st.integers(1, 90), min_size=1, max_size=12), fractions, seeds)
def test_each_class_is_within_a_picture_of_its_share(sizes, fractions, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    for part, fraction in zip(deal(labels, np.arange(len(labels)), fractions, seed), fractions, strict=True):
        due = np.array(sizes) * fraction / sum(fractions)
        assert np.abs(np.bincount(labels[part], minlength=len(sizes)) - due).max() <= 1 + 1e-9


def test_copies_and_groups_stay_on_one_side():
    data = verified(load_collection("studio"))

    def parted(column, **options):
        splits = [split(data, "style", seed=seed, **options) for seed in range(4)]
        return any(sum(len(set(data.take(rows)[column])) for rows in s) > len(set(data[column])) for s in splits)

    assert not parted("_twins")
    assert parted("_twins", twins_together=False)
    assert parted("artist")
    assert not parted("artist", group="artist", fractions=(0.5, 0.3, 0.2))


def test_a_sample_keeps_every_class_and_follows_its_seed():
    data = load_collection("studio")
    first, second = (sample(data, "artist", 60, seed) for seed in (0, 1))
    assert len(first) == 60
    assert set(first["artist"]) == set(data["artist"])
    assert first["image"] != second["image"]


@given(
    st.lists(st.tuples(st.sampled_from(["train", "", "test"]), st.integers(0, 150)), min_size=30, max_size=90),
    st.sampled_from(["train", "test"]),
    seeds,
)
def test_a_stated_split_is_kept_and_has_no_twin_on_two_sides(rows, valid_from, seed):
    table = pd.DataFrame(rows, columns=["split", "_twins"]).assign(label="a")
    data, stated = Collection("listed", Path(), table), set(table.index[table["split"] == "test"])
    assume(stated)
    try:
        parts = shielded(data, "label", listed_split(data, "label", (0.6, 0.2, 0.2), seed, valid_from))
    except UnsuitedData:
        reject()
    assert set(parts.test) == stated if valid_from == "train" else {*parts.valid, *parts.test} == stated
    assert not set(parts.train) & stated
    assert sum(table["_twins"][part].nunique() for part in parts) == table["_twins"][np.concatenate(parts)].nunique()


def test_a_column_split_that_means_something_else_is_refused():
    data = Collection("listed", Path(), pd.DataFrame({"split": ["train", "diptych"]}))
    with pytest.raises(InputError, match="diptych in its column split"):
        listed_split(data, "label", (0.6, 0.2, 0.2))

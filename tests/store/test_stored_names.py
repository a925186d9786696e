"""The keys in saved files do not depend on the names in the code."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import joblib
import numpy as np
import pytest

from loanmark.classifiers import Logistic
from loanmark.store.stored_names import from_stored, to_stored
from tests.support import ON_STATUS, loans

FORMAT_1 = Path(__file__).parent.parent / "saved" / "format-1" / "v2"
FORMAT_1_CLASSIFIERS = ["knn", "logistic", "lda", "rule", "forest"]


def layout(state):
    """Each key of a saved state, with the type of its value and its number of dimensions."""
    return {key: (np.asarray(value).dtype, np.ndim(value)) for key, value in state.items()}


def test_a_fresh_save_has_the_keys_and_types_of_format_1(models, file):
    options = ["--classifiers", ",".join(FORMAT_1_CLASSIFIERS), "--folds", 2]
    models.train(file(loans()), *ON_STATUS, *options)
    for name in FORMAT_1_CLASSIFIERS:
        fresh = joblib.load(models.folder / "v1" / f"{name}.joblib")
        released = joblib.load(FORMAT_1 / f"{name}.joblib")
        assert fresh.keys() == released.keys()
        assert fresh["transform"] == released["transform"]
        assert layout(fresh["transform_state"]) == layout(released["transform_state"])
        assert layout(fresh["classifier"]) == layout(released["classifier"])


def test_a_renamed_field_is_saved_under_its_old_key():
    @dataclass(frozen=True)
    class Renamed:
        new_name: int

        stored_names: ClassVar[dict[str, str]] = {"old_name": "new_name"}

    assert to_stored(Renamed(3)) == {"old_name": 3}
    assert from_stored(Renamed, {"old_name": 3}) == Renamed(3)


def test_a_class_without_stored_names_is_not_saved():
    @dataclass(frozen=True)
    class Undeclared:
        means: float

    with pytest.raises(TypeError, match=r"Undeclared\.stored_names .* means"):
        to_stored(Undeclared(1.0))


def test_a_field_that_the_inherited_names_leave_out_is_not_dropped():
    @dataclass(frozen=True)
    class Extended(Logistic):
        offset: float

    with pytest.raises(TypeError, match=r"Extended\.stored_names .* offset"):
        to_stored(Extended(np.ones((1, 1)), np.zeros(1), None, 1.0))


def test_an_optional_field_is_saved_only_when_it_is_used():
    @dataclass(frozen=True)
    class Grown:
        penalty: float | None
        added: int | None = None

        stored_names: ClassVar[dict[str, str]] = {"penalty": "penalty", "added": "added"}

    assert to_stored(Grown(None)) == {"penalty": None}
    assert from_stored(Grown, {"penalty": None}) == Grown(None)
    assert to_stored(Grown(None, 0)) == {"penalty": None, "added": 0}

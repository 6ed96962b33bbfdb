import math

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtcore
from dtcore.hooks.components import text_of
from dtcore.recipes import list_components
from dtcore.recipes.text import MAX_TEXT_LENGTH, parse_component
from tests.fuzz.fuzz_component_text import Holder, check, find

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(SCALARS, inner, max_size=3)
        | inner.map(Holder)
    ),
    max_leaves=8,
)


@given(VALUES)
def test_any_literal_reads_back(value):
    assert parse_component(text_of(Holder(value)), find) == Holder(value)


def test_numpy_values_print_as_literals():
    held = Holder({np.str_("a"): np.float32(0.5), "b": np.array([1, 2]), "c": -np.inf})
    assert parse_component(text_of(held), find).value == {"a": 0.5, "b": (1, 2), "c": -math.inf}


def test_every_registered_name_reads_back():
    for listing in list_components():
        assert text_of(dtcore.component(f"{listing.name}({listing.parameters})")) == listing.name


@pytest.mark.parametrize("text", [" min_branch(5) ", "min_branch(n=5,)", "min_branch(\n5, cap=none)"])
def test_spellings(text):
    assert str(dtcore.component(text)) == "min_branch(n=5)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gain-ratio", "Did you mean 'gain_ratio'"),
        ("Gain Ratio", "Did you mean 'gain_ratio'"),
        ("max_depth(dept=3)", "Did you mean 'depth'"),
        ("max_depth(1, 2)", "too many"),
        ("max_depth(1, depth=2)", "twice"),
        ("max_depth(1.5)", "whole number"),
        ("max_depth(true)", "whole number"),
        ("max_depth(-1)", "at least 0"),
        (f"min_branch({'9' * 400})", "too large"),
        ("threshold(snap='yes')", "must be False or True"),
        ("threshold(snap=yes)", "put it in quotes"),
        ("gain_ratio(impurity=max_depth)", "must be a criterion"),
        ("max_depth(depth=1, depth=2)", "Cannot read"),
        ("max_depth(1+1)", "Cannot read"),
        ("max_depth(**{'depth': 1})", "Cannot read"),
        ("max_depth(3", "Cannot read"),
        ("max_depth（3）", "Cannot read"),
        ("__import__('os').getcwd()", "Cannot read"),
        ("", "Cannot read"),
        ("a(\0)", "Cannot read"),
        ("a('\ud800')", "Cannot read"),
        ("a(" * 5000 + ")" * 5000, "Cannot read"),
        ("max_depth(" + "-" * 90_000 + "1)", "Cannot read"),
        ("max_depth(" + "1+" * 40_000 + "1)", "Cannot read"),
        ("a" * (MAX_TEXT_LENGTH + 1), "at most"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_bad_text(text, message):
    with pytest.raises(dtcore.RecipeError, match=message):
        dtcore.component(text)


def test_default_from_a_factory_is_left_out():
    @attrs.frozen
    class Costs(Holder):
        value: dict = attrs.field(factory=dict)

    assert (text_of(Costs()), text_of(Costs({"a": 1}))) == ("costs", "costs(value={'a': 1})")


@pytest.mark.parametrize(
    ("value", "outcome"),
    [(f"-0x{'f' * 5000}", "refused"), ("{{}: 1}", "refused"), ("1j", "refused"), ("-1e999", "read")],
    ids=lambda text: text[:10],
)
def test_odd_literals(value, outcome):
    assert check(f"holder({value})") == outcome

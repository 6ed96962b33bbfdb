import attrs
import numpy as np
import pytest

import dtcore
from dtcore.hooks.components import name_of
from dtcore.plugin import flag, number, option, slot_of


def with_method(hook, method, **body):
    return attrs.make_class("MyCARTRule", {}, class_body={hook: method, **body}, frozen=True)


@pytest.mark.parametrize(
    ("cls", "message"),
    [
        (with_method("dtcore_stopp", dtcore.hookimpl(lambda self: 0)), "Did you mean 'dtcore_stop'"),
        (with_method("stop", dtcore.hookimpl(lambda self: 0)), "stop is not a hook"),
        (with_method("dtcore_stop", lambda self: 0), "mark it with @dtcore.hookimpl"),
        (with_method("dtcore_stop", dtcore.hookimpl(lambda self, node: 0)), "Did you mean 'nodes'"),
        (with_method("dtcore_stop", dtcore.hookimpl(lambda self, nodes=None: 0)), "no default"),
        (with_method("dtcore_stop", dtcore.hookimpl(lambda self, *, nodes: 0)), "plain argument"),
        (
            with_method("dtcore_stop", dtcore.hookimpl(lambda self: 0), slot="stoping"),
            "Did you mean 'stopping'",
        ),
        (
            with_method("dtcore_stop", dtcore.hookimpl(lambda self: 0), traits=["concav"]),
            "Did you mean 'concave'",
        ),
    ],
)
def test_slips_in_a_class(cls, message):
    with pytest.raises(dtcore.DtcoreError, match=message):
        dtcore.ID3.add(cls)


def test_name_and_slot():
    def wrapper(self):
        return (yield)

    rule = with_method("dtcore_stop", dtcore.hookimpl(lambda self: 0))
    assert (name_of(rule), slot_of(rule)) == ("my_cart_rule", "stopping")
    watcher = with_method("dtcore_stop", dtcore.hookimpl(wrapper, wrapper=True), name="watcher")
    assert (name_of(watcher), slot_of(watcher)) == ("watcher", "extras")


@attrs.frozen
class Tuned(dtcore.Component):
    share: float = number(0.5, least=0, most=1, exclusive=True)
    size: int | None = number(None, whole=True)
    mode: str = option("a", "b")
    on: bool = flag(True)


@pytest.mark.parametrize(
    "wrong",
    [
        {"share": 1},
        {"share": np.nan},
        {"share": None},
        {"size": 1.0},
        {"mode": "c"},
        {"on": np.ones(2)},
        {"on": "no"},
    ],
)
def test_wrong_parameter_is_named(wrong):
    with pytest.raises(dtcore.RecipeError, match=f"tuned: {next(iter(wrong))} must be"):
        Tuned().replace(**wrong)


def test_numpy_parameters():
    tuned = Tuned().replace(share=np.float32(0.25), size=np.int64(3), on=np.False_)
    assert str(tuned) == "tuned(share=0.25, size=3, on=False)"

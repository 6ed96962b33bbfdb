"""Whatever a plugin does wrong in any hook, the fit ends in an error that names it."""

import contextlib

import attrs
import numpy as np
import pytest

import dtcore
from dtcore.hooks.components import HOOKS
from dtcore.plugin import CutChoice, Routing

RANDOM = np.random.default_rng(0)
X = {
    "number": np.where(RANDOM.random(60) < 0.2, np.nan, RANDOM.integers(0, 9, 60)),
    "noise": RANDOM.integers(0, 5, 60),
    "letter": RANDOM.choice(list("abc"), 60).tolist(),
}
Y = [int(number > 4) + (letter == "a") for number, letter in zip(X["number"], X["letter"], strict=True)]
RECIPE = dtcore.ID3.replace(missing="fractional", pruning=["collapse"])

NOTICES = {"dtcore_start", "dtcore_settled", "dtcore_grown", "dtcore_pruned"}
RULES = {"dtcore_stop", "dtcore_columns", "dtcore_least_weight", "dtcore_allow", "dtcore_accept"}
ANSWERED = [hook for hook in HOOKS if hook not in NOTICES]


def culprit(hook, body, wrapper=False):
    """A component whose one hook calls `body` with all of the hook's arguments."""
    names = ", ".join(HOOKS[hook])
    namespace = {"body": body}
    exec(f"def method(self, {names}): return body({'(yield)' if wrapper else 'locals()'})", namespace)
    method = dtcore.hookimpl(namespace["method"], wrapper=wrapper)
    return attrs.make_class("Culprit", {}, class_body={hook: method}, frozen=True)()


def fit_with(component, watched=False):
    slot = "pruning" if dtcore.plugin.slot_of(component) == "pruning" else "extras"
    recipe = RECIPE.replace(**{slot: [component]})
    return (recipe.add("trace") if watched else recipe).fit(X, Y, n_jobs=1)


def assert_named(component, hook, watched=False):
    with pytest.raises(dtcore.DtcoreError, match=f"culprit.{hook}"):
        fit_with(component, watched)


@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("hook", HOOKS)
def test_raising(hook, watched):
    assert_named(culprit(hook, lambda _: 1 / 0), hook, watched)


JUNK = {
    "wrong length": np.zeros(977),
    "wrong length of flags": np.zeros(977, bool),
    "too many axes": np.zeros((2, 2, 2, 2)),
    "text": "yes",
    "object": object(),
    "ragged": [[1], [1, 2], [3]],
    "nan": np.nan,
    "complex": 1j,
    "huge": 10**400,
}


@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("junk", JUNK)
@pytest.mark.parametrize("hook", ANSWERED)
def test_junk(hook, junk, watched):
    assert_named(culprit(hook, lambda _: JUNK[junk]), hook, watched)


def spoilt(answer, value):
    """The right answer, with one value in every place."""
    if isinstance(answer, Routing):
        return Routing(spoilt(answer.shares, value))
    if isinstance(answer, tuple):
        return tuple(spoilt(part, value) for part in answer)
    return np.full(np.shape(answer), value)


OPTIONAL = {
    *RULES,
    *(
        f"dtcore_{name}"
        for name in ("prepare", "target", "order", "statistics", "line_up", "propose", "charge", "inherit")
    ),
}
ARRAYS = [hook for hook in ANSWERED if hook not in {*OPTIONAL, "dtcore_prune"}]
INDICES = ["dtcore_group", "dtcore_choose_cut", "dtcore_choose_column"]
BOUNDED = ["dtcore_threshold", "dtcore_route_missing", "dtcore_leaf"]


@pytest.mark.parametrize(
    ("hook", "value"),
    [
        *((hook, np.nan) for hook in ARRAYS),
        *((hook, value) for hook in INDICES + BOUNDED for value in (977, 2**40, np.inf)),
        *((hook, -977) for hook in [*BOUNDED, "dtcore_group"]),
    ],
)
def test_wrapper_with_right_shape_and_wrong_values(hook, value):
    assert_named(culprit(hook, lambda answer: spoilt(answer, value), wrapper=True), hook)


@pytest.mark.parametrize("hook", [*ARRAYS, "dtcore_prune"])
def test_wrapper_that_forgets_to_return(hook):
    assert_named(culprit(hook, lambda answer: None, wrapper=True), hook)


@pytest.mark.parametrize("hook", ["dtcore_statistics", "dtcore_least_weight"])
def test_nan_in_the_right_shape(hook):
    def body(given):
        return np.full((len(given["rows"]), 1) if "rows" in given else (len(given["nodes"]), len(X)), np.nan)

    assert_named(culprit(hook, body), hook)


def test_cut_of_another_group():
    def body(given):
        size = len(given["cuts"])
        return CutChoice(np.zeros(size, int), np.ones(size), np.zeros(size))

    assert_named(culprit("dtcore_choose_cut", body), "dtcore_choose_cut")


def arrays_within(value, path, depth=0):
    """Each array that a hook can reach from an argument by public names."""
    if isinstance(value, np.ndarray):
        yield path, value
    elif isinstance(value, tuple | dict) and depth < 4:
        for position, item in enumerate(value.values() if isinstance(value, dict) else value):
            yield from arrays_within(item, f"{path}[{position}]", depth + 1)
    elif type(value).__module__.startswith("dtcore.") and depth < 4:
        for name in dir(value):
            # Classes have no mean, and a hook cannot read what it is itself being asked for.
            if not name.startswith("_") and f"{path}.{name}" not in ASKED_FOR:
                with contextlib.suppress(IndexError):
                    yield from arrays_within(getattr(value, name), f"{path}.{name}", depth + 1)


ASKED_FOR = {"dtcore_scale: nodes.scale", "dtcore_least_weight: nodes.least_weight"}


@pytest.mark.parametrize("hook", [hook for hook, arguments in HOOKS.items() if arguments])
def test_every_array_is_read_only_or_a_copy(hook):
    seen, shared = set(), set()

    def body(given):
        if not seen:
            seen.add(None)  # reading some members calls hooks
            first, second = (
                {
                    path: array
                    for name in HOOKS[hook]
                    for path, array in arrays_within(given[name], f"{hook}: {name}")
                }
                for _ in "12"
            )
            seen.update(first)
            shared.update(
                path
                for path, array in first.items()
                if array.flags.writeable and np.shares_memory(array, second[path])
            )
        return given["tree"] if hook == "dtcore_prune" else None

    RECIPE.replace(**{"pruning" if hook == "dtcore_prune" else "extras": [culprit(hook, body)]}).fit(
        X, Y, sample_weight=[1, 2] * 30, class_weight="balanced", validation=(X, Y), n_jobs=1
    )
    assert len(seen) > 5
    assert not shared, sorted(shared)


def test_writing_to_input():
    assert_named(culprit("dtcore_score", lambda given: given["candidates"].counts.fill(0)), "dtcore_score")


def with_link(tree, field, value):
    links = tree.structure.links.copy()
    links[field][0] = value
    return attrs.evolve(tree, structure=attrs.evolve(tree.structure, links=links))


def with_test(tree, field, value):
    tests = tree.structure.tests.copy()
    tests[field][0] = value
    return attrs.evolve(tree, structure=attrs.evolve(tree.structure, tests=tests))


MALFORMED = {
    "child out of range": lambda tree: with_link(tree, "first_child", 10**8),
    "cycle": lambda tree: with_link(tree, "first_child", 0),
    "surrogates out of range": lambda tree: with_link(tree, "n_surrogates", 10**8),
    "column out of range": lambda tree: with_test(tree, "column", 10**8),
    "few values": lambda tree: attrs.evolve(tree, values=tree.values[:1]),
    "nan values": lambda tree: attrs.evolve(tree, values=tree.values * np.nan),
    "label out of range": lambda tree: attrs.evolve(tree, labels=tree.labels + 9),
    "labels as a list": lambda tree: attrs.evolve(tree, labels=tree.labels.tolist()),
    "no structure": lambda tree: attrs.evolve(tree, structure=None),
    "only the structure": lambda tree: tree.structure,
    "tree of other data": lambda tree: dtcore.ID3.fit({"other": [1, 2]}, ["p", "q"]),
    "wrong mask": lambda tree: tree.cut(np.ones(977, bool)),
}


@pytest.mark.parametrize("fault", MALFORMED)
def test_malformed_tree(fault):
    assert_named(culprit("dtcore_prune", lambda given: MALFORMED[fault](given["tree"])), "dtcore_prune")


@pytest.mark.parametrize(
    "body", [lambda counts: 1 / 0, lambda counts: counts, lambda counts: counts[:, 0, 0] * np.nan]
)
def test_criterion_inside_another_is_named(body):
    inner = dtcore.criterion(body, name="culprit")
    with pytest.raises(dtcore.PluginError, match="culprit"):
        dtcore.C45.replace(criterion=dtcore.C45.criterion.replace(impurity=inner)).fit(X, Y)

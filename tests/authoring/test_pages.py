"""The authors' pages stay in step with the source, and the cookbook's components are sound."""

import re

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.ensemble import HistGradientBoostingClassifier

import dtcore
from dtcore.authoring import arguments
from dtcore.hooks.components import class_of, has_hooks
from dtcore.testing import check_component
from tests.authoring.reference import DOCS, PAGES, refreshed

EXAMPLES = dict(
    re.findall(r"^## ([^\n]*).*?```python\n(.*?)```", (DOCS / "cookbook.md").read_text("utf-8"), re.S | re.M)
)


@pytest.mark.parametrize("page", PAGES)
def test_reference_is_current(page):
    assert (DOCS / page).read_text("utf-8") == refreshed(page), "Run: python -m tests.authoring.reference"


def test_every_argument_and_trait_is_documented():
    names = {
        *arguments.FOR_CRITERIA,
        *arguments.FOR_IMPURITIES,
        *arguments.FOR_STATISTICS,
        *map(str, dtcore.Trait),
    }
    assert names <= set(re.findall(r"`(\w+)`", (DOCS / "plugins.md").read_text("utf-8")))


def run(title):
    namespace = {"__name__": "cookbook"}
    exec(EXAMPLES[title], namespace)
    return namespace


def components_in(namespace):
    classes = dict.fromkeys(map(class_of, namespace.values()))
    return [cls for cls in classes if cls.__module__ == "cookbook" and has_hooks(cls)]


@pytest.mark.compiled
@pytest.mark.parametrize("title", EXAMPLES)
def test_cookbook_example_is_short_and_keeps_the_laws(title):
    classes = components_in(run(title))
    assert len(EXAMPLES[title].splitlines()) <= 25 * len(classes)
    for cls in classes:
        given = {"RootOn": ["b"], "EG2": [{"a": 3}]}.get(cls.__name__, [])
        check_component(cls(*given), columns=["a", "b", "c"], max_examples=10)


@pytest.mark.compiled
def test_the_classes_of_the_guide_keep_the_laws():
    guide = (DOCS / "plugins.md").read_text("utf-8").partition("## Giving it a name")[0]
    namespace = {"__name__": "cookbook"}
    exec("".join(re.findall(r"```python\n(.*?)```", guide, re.S)), namespace)
    classes = components_in(namespace)
    assert len(classes) >= 6
    for cls in classes:
        check_component(
            cls, extra={"years": [0.5, 2]} if cls.__name__ == "ClaimRate" else None, max_examples=5
        )


@pytest.mark.compiled
def test_the_boosted_tree_takes_the_steps_that_scikit_learn_does():
    example = run("A second-order boosted tree")
    X, y, newton = example["X"], example["y"], example["newton"]
    theirs = HistGradientBoostingClassifier(
        learning_rate=1, max_iter=3, max_depth=2, min_samples_leaf=1, l2_regularization=1
    )
    log_odds = np.full(len(y), special.logit(y.mean()))
    for expected in theirs.fit(X, y).staged_decision_function(X):
        p = special.expit(log_odds)
        log_odds += newton.fit(X, y - p, extra={"hessian": p * (1 - p)}).predict(X)
        np.testing.assert_allclose(log_odds, expected, atol=1e-5)


@pytest.mark.parametrize("counts", [[5, 0, 0], [4, 0.25, 0], [2, 2, 2], [1, 3, 3]])
def test_credal_impurity_is_the_highest_entropy_in_reach(counts):
    best = optimize.minimize(
        lambda added: -stats.entropy(counts + added, base=2),
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda added: added.sum() - 1},
    )
    assert run("Credal-C4.5")["upper_entropy"](np.array(counts)) == pytest.approx(-best.fun, abs=1e-5)

"""The authors' pages stay in step with the source, and the cookbook's components are sound."""

import re

import numpy as np
import pytest
from scipy import optimize, stats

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


@pytest.mark.compiled
@pytest.mark.parametrize("title", EXAMPLES)
def test_cookbook_example_is_short_and_keeps_the_laws(title):
    assert len(EXAMPLES[title].splitlines()) <= 25
    classes = {class_of(value) for value in run(title).values()}
    [cls] = [cls for cls in classes if cls.__module__ == "cookbook" and has_hooks(cls)]
    given = {"RootOn": ["b"], "EG2": [{"a": 3}]}.get(cls.__name__, [])
    check_component(cls(*given), columns=["a", "b", "c"], max_examples=10)


@pytest.mark.parametrize("counts", [[5, 0, 0], [4, 0.25, 0], [2, 2, 2], [1, 3, 3]])
def test_credal_impurity_is_the_highest_entropy_in_reach(counts):
    best = optimize.minimize(
        lambda added: -stats.entropy(counts + added, base=2),
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda added: added.sum() - 1},
    )
    assert run("Credal-C4.5")["upper_entropy"](np.array(counts)) == pytest.approx(-best.fun, abs=1e-5)

"""`J48`, and each of its options that docs/weka.md gives an equivalent for, against a running Weka."""

import numpy as np
import pytest
from hypothesis import given, settings

import dtcore
from tests.engine.comparing import as_nested
from tests.engine.problems import fit, frame, problems, unseen_rows
from tests.peers import weka

pytestmark = pytest.mark.peer


def with_minimum(n):
    return {"stopping": [f"min_branch({n}, share=0.1, cap=25)", "min_gain"]}


OPTIONS = {
    "": {},
    "-U": {"pruning": ["collapse"]},
    "-U -O": {"pruning": []},
    "-O": {"pruning": ["error_based"]},
    "-S": {"pruning": ["collapse", "error_based(raising=False)"]},
    "-C 0.1": {"pruning": ["collapse", "error_based(0.1)"]},
    "-C 0.5": {"pruning": ["collapse", "error_based(0.5)"]},
    "-M 1": with_minimum(1),
    "-M 7": with_minimum(7),
    "-M 30": with_minimum(30),
    "-M 4 -C 0.05 -S": {**with_minimum(4), "pruning": ["collapse", "error_based(0.05, raising=False)"]},
    "-J": {"criterion": "gain_ratio(many_valued_alone=False, cut_charge=False)"},
    "-doNotMakeSplitPointActualValue": {"numeric_split": "threshold(gap=1e-5)"},
    "-A": {"leaf": "laplace"},
}


@pytest.fixture(scope="module")
def j48(tmp_path_factory):
    with weka.running(tmp_path_factory.mktemp("weka")) as run:
        yield run


def branches(node, depth=0):
    _, column, threshold, children = node
    for position, child in enumerate(children):
        if threshold is None:
            yield depth, f"x{column}", "=", f"v{position}"
        else:
            yield depth, f"x{column}", ("<=", ">")[position], pytest.approx(threshold, abs=6e-7)
        yield from branches(child, depth + 1)


@pytest.mark.parametrize("options", OPTIONS)
@settings(max_examples=max(100, settings().max_examples // 4))
@given(problem=problems(("numeric", "categorical"), ["none"], sizes=(300, 1500, 80, 30, 12, 4)))
def test_j48_equals_weka(j48, options, problem):
    rows = problem.rows + unseen_rows(problem, 100)
    expected = j48(weka.arff(problem, problem.rows), weka.arff(problem, rows), options)
    tree = fit(dtcore.J48.replace(**OPTIONS[options]), problem)
    assert tree.with_empty_branches().n_nodes == expected.n_nodes
    printed = [(*line[:3], line[3] if line[2] == "=" else float(line[3])) for line in expected.branches]
    assert printed == list(branches(as_nested(tree)))
    found = tree.predict_proba(frame(problem, rows))
    np.testing.assert_allclose(found, expected.probabilities, rtol=0, atol=1e-9)

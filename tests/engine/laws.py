"""The engine's laws, each for one recipe and one table."""

import tempfile
from pathlib import Path

import numpy as np

import dtcore
from dtcore.tuning import Tuning
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import fit, frame, unseen_rows


def _new_rows(recipe, problem):
    return frame(problem, unseen_rows(problem, missing=0 if str(recipe.missing) == "refuse" else 0.2))


def row_order_changes_nothing(recipe, problem, random):
    shuffled = problem._replace(rows=[problem.rows[at] for at in random.permutation(len(problem.rows))])
    assert_same_tree(fit(recipe, shuffled), fit(recipe, problem))


def batches_and_threads_change_nothing(recipe, problem, random):
    tuning = Tuning(
        batch_bytes=int(random.choice([0, 2**25])),
        task_cells=int(random.choice([1, 50, 2**17])),
        table_cells=int(random.choice([1, 40, 2**17])),
        thread_cells=0,
        few_values=int(random.choice([0, 3, 255])),
        shortcuts=bool(random.integers(2)),
    )
    tuned = fit(recipe, problem, tuning=tuning, n_jobs=int(random.integers(1, 4)))
    assert_same_tree(tuned, fit(recipe, problem, n_jobs=1))


def whole_weights_equal_repeated_rows(recipe, problem, random):
    weighted = [row._replace(weight=int(random.integers(1, 9))) for row in problem.rows]
    repeated = [row._replace(weight=1) for row in weighted for _ in range(row.weight)]
    assert_same_tree(*(fit(recipe, problem._replace(rows=rows)) for rows in (weighted, repeated)))


def rows_of_no_weight_change_nothing(recipe, problem, random):
    padded = problem.rows + [row._replace(weight=0) for row in unseen_rows(problem, 5)]
    assert_same_tree(fit(recipe, problem._replace(rows=padded)), fit(recipe, problem))


def statistics_equal_a_recount(recipe, problem, random):
    tree, rows = fit(recipe, problem), problem.cleaned().rows
    structure, labels = tree.structure, np.array([row.label for row in rows])
    weights = np.zeros((tree.n_nodes, len(rows)))
    for row, node, share in zip(*tree.route(tree.encode(frame(problem, rows))), strict=True):
        assert structure.is_leaf[node]
        while node >= 0:
            weights[node, row] += share * rows[row].weight
            node = structure.parents[node]
    if tree.is_regression:
        means = weights @ labels / weights.sum(axis=1)
        variances = (weights * (labels - means[:, None]) ** 2).sum(axis=1) / weights.sum(axis=1)
        np.testing.assert_allclose(structure.moments, np.column_stack([means, variances]), atol=1e-9)
    indicators = np.ones((len(rows), 1)) if tree.is_regression else np.eye(problem.n_classes)[labels]
    np.testing.assert_allclose(structure.counts, weights @ indicators, atol=1e-9)


def predictions_are_mixtures_of_the_targets(recipe, problem, random):
    tree, X = fit(recipe, problem), _new_rows(recipe, problem)
    tree.validate()
    if tree.slopes is not None:  # a line may pass beyond its points
        assert np.isfinite(tree.predict(X)).all()
    elif tree.is_regression:
        assert (
            np.abs(tree.predict(X) - (problem.n_classes - 1) / 2) < (problem.n_classes - 1) / 2 + 1e-9
        ).all()
    else:
        assert tree.predict_proba(X).min() >= 0
        np.testing.assert_allclose(tree.predict_proba(X).sum(axis=1), 1, rtol=1e-12)


def saving_and_loading_changes_nothing(recipe, problem, random):
    tree, X = fit(recipe, problem), _new_rows(recipe, problem)
    with tempfile.TemporaryDirectory() as folder:
        tree.save(Path(folder, "tree.json"))
        loaded = dtcore.load(Path(folder, "tree.json"))
    assert loaded == tree
    assert dtcore.Recipe(**loaded.recipe) == recipe
    np.testing.assert_array_equal(
        loaded.predict_encoded(loaded.encode(X)), tree.predict_encoded(tree.encode(X))
    )


LAWS = (
    row_order_changes_nothing,
    batches_and_threads_change_nothing,
    whole_weights_equal_repeated_rows,
    rows_of_no_weight_change_nothing,
    statistics_equal_a_recount,
    predictions_are_mixtures_of_the_targets,
    saving_and_loading_changes_nothing,
)

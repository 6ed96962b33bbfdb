"""How good the default tree is, beside `C45`, `CART` and a tuned scikit-learn tree, by five folds with seed 0."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtcore.sklearn import TreeClassifier, TreeRegressor
from tests.benchmarks.measuring import heading, row
from tests.benchmarks.workloads import from_file


def _tuned(tree, leaves, rows, **options):
    return GridSearchCV(tree, {"max_leaf_nodes": leaves, "min_samples_leaf": rows}, n_jobs=-1, **options)


def _probabilities(model, X, y, training):
    chance = model.predict_proba(X)[:, 1]
    base = metrics.log_loss(y, np.full(len(y), training.mean()))
    return metrics.roc_auc_score(y, chance), metrics.log_loss(y, chance) / base


def scoring():
    peer = DecisionTreeClassifier(criterion="entropy", random_state=0)
    peer = _tuned(peer, [4, 8, 16, 32, 64], [5, 20, 60], cv=3, scoring="neg_brier_score")
    models = {name: TreeClassifier(name) for name in ("auto", "c45", "cart")} | {"scikit-learn": peer}
    _compare("Probabilities", ["scoring"], models, _probabilities, ["AUC", "Log loss, of the base rate's"])


def accuracy():
    peer = DecisionTreeClassifier(criterion="entropy", random_state=0)
    peer = _tuned(peer, [4, 16, 64, 256, None], [1, 5, 20], cv=KFold(3, shuffle=True, random_state=0))
    models = {name: TreeClassifier(name) for name in ("auto", "c45", "cart")} | {"scikit-learn": peer}
    _compare("Labels", ["classification"], models, lambda model, X, y, _: [model.score(X, y)], ["Accuracy"])


def numbers():
    peer = DecisionTreeRegressor(random_state=0)
    peer = _tuned(peer, [4, 8, 16, 32, 64, 128, 256], [1, 5, 20], cv=KFold(3, shuffle=True, random_state=0))
    models = {name: TreeRegressor(name) for name in ("auto_regression", "cart_regression")}
    folders = ["regression", "quantities"]
    _compare(
        "Numbers",
        folders,
        models | {"scikit-learn": peer},
        lambda model, X, y, _: [model.score(X, y)],
        ["R²"],
    )


def _compare(title, folders, models, judge, figures):
    """The default's constants were chosen on the first, third, fifth... table by name, and not on the others."""
    data = Path(os.environ["DTCORE_REFERENCE"], "data")
    paths = sorted(
        (path for folder in folders for path in (data / folder).iterdir()), key=lambda path: path.name
    )
    heading(title, "Model", "Tables", *figures, "Nodes", f"{figures[-1]}, at its highest")
    for name, model in models.items():
        found = np.array([_cross_validate(model, from_file(path), judge) for path in paths])
        for tables, own in (("all", found), ("chosen on", found[::2]), ("the others", found[1::2])):
            *scores, log_nodes = own.mean(axis=0)
            row(
                name,
                tables,
                *(f"{one:.4f}" for one in scores),
                f"{np.exp(log_nodes):.1f}",
                f"{own[:, -2].max():.3f}",
            )


def _cross_validate(model, workload, judge):
    is_peer, is_number = isinstance(model, GridSearchCV), "Regressor" in repr(model)
    X, y = (part[workload.y.notna()] for part in workload[:2])
    X = pd.get_dummies(X).astype(np.float32) if is_peer else X
    y, found = y.to_numpy(float) if is_number else pd.factorize(y, sort=True)[0], []
    with warnings.catch_warnings(action="ignore"):  # of classes too rare for five folds
        for learn, test in (KFold if is_number else StratifiedKFold)(5, shuffle=True, random_state=0).split(
            X, y
        ):
            model.fit(X.iloc[learn], y[learn])
            n_nodes = model.best_estimator_.tree_.node_count if is_peer else model.tree_.n_nodes
            found.append([*judge(model, X.iloc[test], y[test], y[learn]), np.log(n_nodes)])
    return np.mean(found, axis=0)

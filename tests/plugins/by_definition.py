"""Small tables and one-test trees, with scores worked out from the rows themselves."""

import numpy as np
import pandas as pd

import dtcore


def stump(criterion="gini", least=1, **slots):
    base = dtcore.CART_REGRESSION if dtcore.CART.replace(criterion=criterion).is_regression else dtcore.CART
    stopping = [f"min_branch({least})", "max_depth(1)"]
    return base.replace(criterion=criterion, stopping=stopping, pruning=[], **slots)


def squared_error(y):
    return ((y - y.mean(axis=0)) ** 2).sum() if len(y) else 0.0


def gini(y):
    return squared_error(y[:, None] == np.unique(y))


def entropy(y):
    counts = np.unique(y, return_counts=True)[1]
    return -(counts * np.log2(counts / len(y))).sum()


IMPURITIES = {"gini": gini, "information_gain": entropy, "squared_error": squared_error}
"""Each times the number of rows."""


def fall(criterion, y, branch):
    impurity = IMPURITIES[criterion]
    return (impurity(y) - sum(impurity(y[branch == one]) for one in np.unique(branch))) / len(y)


def one_column(seed, n_values, n_classes, n_rows=60, missing=0.0):
    """Codes (NaN where missing), and a target that depends on them. With 0 classes it is a number."""
    random = np.random.default_rng(seed)
    codes = random.choice(n_values, n_rows, p=random.dirichlet(np.full(n_values, 1.5)))
    codes = np.where(random.random(n_rows) < missing, n_values, codes)
    if n_classes:
        chances = random.dirichlet(np.ones(n_classes), n_values + 1)
        y = (random.random((n_rows, 1)) > chances[codes].cumsum(axis=1)[:, :-1]).sum(axis=1)
    else:
        y = random.normal(size=n_values + 1)[codes] + random.normal(size=n_rows)
    return np.where(codes == n_values, np.nan, codes), y


def categories(codes):
    return pd.DataFrame({"x": pd.Categorical(codes)})


def mixed_table(seed, n_rows=300, n_classes=3, missing=0.1):
    """Correlated numbers and categories, with ties and gaps; 0 classes is a whole number."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=n_rows)
    seen = hidden + random.normal(size=(6, n_rows)) * 0.8
    X = pd.DataFrame({"a": seen[0], "b": -seen[1].round(1)})
    for name, column, n_values in zip("cde", seen[2:], (2, 6, 14), strict=False):
        X[name] = pd.Categorical(random.permutation(n_values)[pd.qcut(column, n_values, labels=False)])
    y = pd.qcut(seen[5], n_classes or 5, labels=False)
    return X.mask(random.random(X.shape) < missing), y if n_classes else y.astype(float)


def shape(tree):
    """Every test, surrogate and share, without the sums that rounding may change."""
    return [(node.test, node.surrogates, round(node.share, 9)) for node in tree.nodes()]

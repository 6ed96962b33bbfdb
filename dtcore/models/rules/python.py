"""A rule set as a Python module with no dependencies. Columns and tests are read by the trees' own code."""

from importlib import resources
from typing import TYPE_CHECKING

import numpy as np

from dtcore.export.python import _column, _literal, _literals, _test, _tuple
from dtcore.models.rules.prediction import HOPELESS
from dtcore.models.rules.rule import POINTS_TO_DOUBLE, Rule
from dtcore.tree.decision import CLASS_LEAD

if TYPE_CHECKING:
    from dtcore.models.rules.rules import Rules

_HEADER = '''"""A fitted rule set. It needs nothing but Python 3.11 or later.

Call predict(row) with a dict of values by column name. None stands for a missing value.
"""
'''

_FUNCTIONS = '''

def predict(row):
    """The class for a dict of values by column name."""
    return RULES.predict(row)


def predict_proba(row):
    """The probability of each class, as a dict."""
    return dict(zip(RULES.classes, RULES.probabilities(row)))


def fired(row):
    """The numbers of the rules that fire."""
    return RULES.fired(row)
'''


def _copied(package: str, start: str) -> str:
    return resources.files(package).joinpath("standalone.py").read_text("utf-8").split(start, 1)[1]


def _rule(rule: Rule) -> str:
    clauses = [
        f"Clause({_test(test, 0)}, {branch}{', or_missing=True' * clause.or_missing})"
        for clause in rule.clauses
        for test, branch in clause.as_tests()
    ]
    return f"Rule({rule.class_index}, {rule.points}, {_tuple(clauses)})"


def to_python(model: "Rules") -> str:
    """See `Rules.to_python`."""
    cuts = {position: model._thresholds[position] for position in model._columns_in_terms}
    used = [(model.columns[at], cuts.get(at)) for at in np.flatnonzero(model.columns_used).tolist()]
    lines = [
        _HEADER
        + _copied("dtcore.export", '"""\n')
        + _copied("dtcore.models.rules", "it is copied.\n")
        + "\n",
        "RULES = RuleSet(",
        "    columns={",
        *(f"        {_literal(column.name)}: {_column(column, own)}," for column, own in used),
        "    },",
        f"    classes={_literals(model.classes)},",
        f"    base_points={_literals(model.base_points)},",
        f"    points_to_double={POINTS_TO_DOUBLE},",
        f"    hopeless={HOPELESS},",
        f"    floor={model.floor},",
        f"    costs={None if model.costs is None else model.costs.tolist()},",
        f"    tolerance={CLASS_LEAD},",
        f"    refuses_missing={model.refuses_missing},",
        "    rules={",
        *(f"        {number}: {_rule(rule)}," for number, rule in enumerate(model)),
        "    },",
        ")",
        _FUNCTIONS,
    ]
    return "\n".join(lines)

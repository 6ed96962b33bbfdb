"""Test a component or a recipe against named laws, on examples that hypothesis finds and shrinks."""

from dtcore.errors import import_extra

import_extra("hypothesis", "testing")

from dtcore.testing.checking import (  # noqa: E402
    LawResult,
    check_component,
    check_law,
    check_recipe,
    parametrize_with_laws,
    run_laws,
)
from dtcore.testing.laws import LAWS  # noqa: E402
from dtcore.testing.probing import scores  # noqa: E402
from dtcore.testing.sample import Sample  # noqa: E402
from dtcore.testing.strategies import count_tables, data_tables, recipes, trees  # noqa: E402

__all__ = [
    "LAWS",
    "LawResult",
    "Sample",
    "check_component",
    "check_law",
    "check_recipe",
    "count_tables",
    "data_tables",
    "parametrize_with_laws",
    "recipes",
    "run_laws",
    "scores",
    "trees",
]

"""Short sets of rules, generalised from any recipe's tree."""

from dtcore.models.rules.explanation import Explanation
from dtcore.models.rules.rule import Clause, Rule
from dtcore.models.rules.rules import Rules

__all__ = ["Clause", "Explanation", "Rule", "Rules"]

"""What a component declares about itself, in its `traits` attribute."""

import enum

from dtcore.errors import RecipeError, suggest


class Trait(enum.StrEnum):
    """A limit that a recipe must respect, or a property that allows a shortcut."""

    CLASSIFICATION = "classification"
    """It has a meaning only for classes. A criterion is taken to, unless it declares `regression`."""
    REGRESSION = "regression"
    """It has a meaning only for a numeric target. The criterion's task is the recipe's."""
    EITHER_TASK = "either_task"
    """A criterion for classes and for numbers. Unless another component is for one task, the target decides."""
    TWO_BRANCHES = "two_branches"
    """It handles only tests with two branches."""
    TWO_CLASSES = "two_classes"
    """It handles only two classes."""
    MANY_BRANCHES = "many_branches"
    """It can make a test with more than two branches."""
    MISSING_BRANCH = "missing_branch"
    """A policy that can give missing rows a branch of their own, so that having a value can be a test too."""
    POOLS_VALUES = "pools_values"
    """It may put several categories on one branch, so a category that a pruner brings gets no leaf of its own."""
    PROPOSES_CUTS = "proposes_cuts"
    """It proposes the tests of numeric and ordinal columns itself, so the builder does not search their cuts."""
    READS_ROWS = "reads_rows"
    """It scores from `candidates.in_order`, so a column's cuts should come all at once, and not in chunks."""
    SEVERAL_TARGETS = "several_targets"
    """A criterion that takes a table of numeric targets."""
    LINEAR_LEAVES = "linear_leaves"
    """A leaf that answers with `LinearLeaves`, so that parts which need constants can refuse it before any work."""
    CONSTRAINS_PREDICTIONS = "constrains_predictions"
    """It promises something of the whole tree's predictions, such as an order, which a rule set would not keep."""
    CONCAVE = "concave"
    """The score is the fall in a concave impurity, such as entropy, or behaves like one.

    That is, the average of two tests' tables never scores above the average of their scores.
    So the best cut lies at a class boundary, and the best pair of value groups follows an order of the values.
    A missing-value policy or a wrapper declares it to say that it keeps this property.
    """
    ADDITIVE = "additive"
    """Score times weight is a term for the node less a term for each branch, as with any impurity."""
    SCALE_FREE = "scale_free"
    """Multiplying every weight by one number changes no score."""
    IN_BITS = "in_bits"
    """The score is information, in bits for each unit of weight."""
    SWEEPS = "sweeps"
    """Where `candidates.sweep` is given, it reads no tables, so all of a column's cuts can come at once."""
    PROPORTIONAL = "proportional"
    """A missing-value policy whose shares follow the known weights, so they change when rows are moved."""


_NAMES = [trait.value for trait in Trait]


def traits_of(component: object) -> frozenset[Trait]:
    """The traits that a component declares, as members of `Trait` or their names."""
    declared = getattr(component, "traits", ())
    names = [declared] if isinstance(declared, str) else list(declared)
    for name in names:
        if name not in _NAMES:
            raise RecipeError(f"There is no trait {name!r}. {suggest(str(name), _NAMES)}")
    return frozenset(map(Trait, names))

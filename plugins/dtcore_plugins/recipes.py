"""The default recipes and the classic algorithms, as choices of components."""

from dtcore.plugin import Recipe


def built_in_recipes() -> list[Recipe]:
    id3 = Recipe(
        name="id3",
        criterion="information_gain",
        numeric_split="threshold",
        categorical_split="multiway",
        missing="most_common",
        stopping=["min_gain"],
        leaf="frequency",
        extras=["identifiers"],
    )
    c45 = id3.replace(
        name="c45",
        criterion="gain_ratio",
        numeric_split="threshold(snap=True)",
        missing="fractional",
        stopping=["min_branch(2, share=0.1, cap=25)", "min_gain"],
        pruning=["collapse", "error_based"],
    )
    j48 = c45.replace(
        name="j48",
        criterion="gain_ratio(many_valued_alone=False)",
        numeric_split="threshold(snap=True, gap=1e-5)",
        missing="fractional(sliver=0)",
        extras=[],
    )
    cart = id3.replace(
        name="cart",
        criterion="gini",
        categorical_split="subset",
        missing="surrogate",
        stopping=["min_branch(1)"],
        pruning=["cost_complexity"],
    )
    cart_regression = cart.replace(name="cart_regression", criterion="squared_error", leaf="mean")
    chaid = id3.replace(
        name="chaid",
        criterion="kass",
        numeric_split="intervals",
        categorical_split="merge",
        missing="floating",
        stopping=["min_split(20)", "min_leaf(7)"],
        leaf="shrinkage(0)",
    )
    ctree = chaid.replace(
        name="ctree",
        criterion="association",
        numeric_split="threshold",
        categorical_split="subset",
        missing="surrogate",
        stopping=[*chaid.stopping, "independence"],
    )
    auto = cart.replace(
        name="auto",
        criterion="entropy",
        missing="best_branch(catch_all=True)",
        pruning=["tuned"],
        leaf="smoothed",
        extras=["identifiers", "fair_columns"],
    )
    auto_regression = auto.replace(
        name="auto_regression",
        criterion="squared_error",
        pruning=["tuned(thrift=0.004)"],
        extras=[*auto.extras, "wild_targets"],
    )
    m5 = cart.replace(
        name="m5",
        criterion="standard_deviation",
        missing="best_branch",
        stopping=["min_branch(4)", "min_spread"],
        pruning=["compensated"],
        leaf="linear",
    )
    return [auto, auto_regression, id3, c45, j48, cart, cart_regression, chaid, ctree, m5]

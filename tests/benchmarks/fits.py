"""Fits beside the peers', on every workload."""

import functools
import json
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from dtcore.recipes import list_components
from dtcore.sklearn import TreeClassifier
from tests.benchmarks import peers
from tests.benchmarks.measuring import (
    command,
    fastest,
    heading,
    mean,
    megabytes,
    milliseconds,
    row,
    times,
    with_peak,
)
from tests.benchmarks.workloads import ALL, GENERATED, REAL, REGRESSION, SHAPES, SMALL

DTCORE = str(Path(sys.executable).with_name("dtcore"))
CHART_DATA = Path(tempfile.gettempdir(), "dtcore-speed.json")


@functools.cache
def load(name):
    return ALL[name]()


def fitting(recipe, workload, **options):
    return lambda: recipe.fit(workload.X, workload.y, sample_weight=workload.weights, **options)


def write_csv(workload, path):
    frame = pl.from_pandas(workload.X)
    if workload.weights is not None:
        frame = frame.with_columns(weight=workload.weights)
    frame.with_columns(target=pl.from_pandas(workload.y)).write_csv(path)


def c45():
    """`C45.fit` against the fastest of scikit-learn, YDF and J48."""
    heading("C45.fit, in ms", "Workload", "Rows x columns", "dtcore", "scikit-learn", "YDF", "J48", "Lead")
    leads, results = {}, {}
    for name in SMALL | REAL | GENERATED | SHAPES:
        workload = load(name)
        ours = fitting(dtcore.C45, workload)
        ours()
        seconds = [*fastest(ours, least=3), *fastest(peers.scikit_learn(workload), peers.yggdrasil(workload))]
        seconds.append(None if name in SHAPES or name == "numeric-1m" else peers.j48_seconds(workload))
        seconds[0] = min(seconds[0], *fastest(ours, budget=0.5))
        leads[name] = (seconds[1] if name in SMALL else min(filter(None, seconds[1:]))) / seconds[0]
        results[name] = seconds
        row(name, "{:,} x {:,}".format(*workload.X.shape), *map(milliseconds, seconds), times(leads[name]))
    heading("Geometric means", "Workloads", "Against", "Lead")
    row("small", "scikit-learn", mean(leads[name] for name in SMALL))
    for title, names in (
        ("real", REAL),
        ("generated", GENERATED),
        ("large", REAL | GENERATED),
        ("shapes", SHAPES),
    ):
        row(title, "the fastest peer", mean(leads[name] for name in names))
    CHART_DATA.write_text(json.dumps({name: results[name] for name in REAL | GENERATED}))


def auto():
    """The default tree, tuning and all, against one untuned tree of scikit-learn's."""
    heading("dtcore.fit, in ms", "Workload", "dtcore", "scikit-learn", "Lead")
    leads = {}
    for name in SMALL | REAL | GENERATED | REGRESSION:
        peer = (DecisionTreeRegressor if name in REGRESSION else DecisionTreeClassifier)(random_state=0)
        [own], [theirs] = (
            fastest(fitting(dtcore, load(name)), least=2),
            fastest(peers.scikit_learn(load(name), peer)),
        )
        leads[name] = theirs / own
        row(name, milliseconds(own), milliseconds(theirs), times(leads[name]))
    for title, names in (("real", REAL), ("large", REAL | GENERATED)):
        row(f"{title}, geometric mean", "", "", mean(leads[name] for name in names))


def interfaces():
    """The same fits through the estimator and the command line, and their memory."""
    heading("Interfaces, in ms", "Workload", "Library", "Estimator", "Command line", "Peak MB", "Table MB")
    for name in SMALL | REAL | GENERATED | SHAPES:
        workload = load(name)
        ours, estimator = fitting(dtcore.C45, workload), fitting(TreeClassifier("c45"), workload)
        ours()
        with tempfile.TemporaryDirectory() as folder:
            write_csv(workload, Path(folder, "table.csv"))
            weight = [] if workload.weights is None else ["--weight", "weight"]
            whole = fastest(
                command(
                    DTCORE, "fit", "table.csv", "--recipe", "c45", "--keep-row-numbers", *weight, cwd=folder
                ),
                budget=0.5,
            )
        peak = with_peak(lambda ours=ours: ours().n_nodes)[1]
        seconds = fastest(ours, estimator, budget=0.5)
        row(name, *map(milliseconds, seconds + whole), megabytes(peak), megabytes(workload.X.size * 8))


def cart():
    """Unpruned CART against scikit-learn's."""
    heading("Unpruned CART, in ms", "Workload", "dtcore", "scikit-learn", "Lead")
    tasks = (
        (REAL | GENERATED, dtcore.CART, DecisionTreeClassifier),
        (REGRESSION, dtcore.CART_REGRESSION, DecisionTreeRegressor),
    )
    for names, recipe, peer in tasks:
        leads = []
        for name in names:
            ours = fitting(recipe.replace(pruning=[]), load(name))
            own, theirs = fastest(ours, least=2) + fastest(
                peers.scikit_learn(load(name), peer(random_state=0))
            )
            leads.append(theirs / own)
            row(name, milliseconds(own), milliseconds(theirs), times(leads[-1]))
        row(f"{recipe.name}, geometric mean", "", "", mean(leads))


@dtcore.impurity
def plain_gini(p):
    return 1 - (p**2).sum(axis=-1)


def numpy_criterion():
    """Gini in plain NumPy, with no traits, against scikit-learn's compiled one."""
    heading("Gini in plain NumPy, numeric, in ms", "In the recipe", "dtcore", "scikit-learn", "Lead")
    workload = load("numeric")
    [theirs] = fastest(peers.scikit_learn(workload, DecisionTreeClassifier(random_state=0)))
    for title, recipe in (("CART, unpruned", dtcore.CART.replace(pruning=[])), ("C45", dtcore.C45)):
        [own] = fastest(fitting(recipe.replace(criterion=plain_gini), workload), least=3)
        row(title, milliseconds(own), milliseconds(theirs), times(theirs / own))


def parts():
    """Each built-in, swapped alone into C45 and into unpruned CART, on the mixed workload."""
    heading(
        "Each part, on mixed: time per tree grown, against the plain recipe",
        "Part",
        "C45",
        "CART",
        "CART_REGRESSION",
    )
    classes = load("mixed")
    numbers = classes._replace(y=classes.y + classes.X.iloc[:, 1].fillna(0).abs())
    hosts = [
        (dtcore.C45, classes),
        (dtcore.CART.replace(pruning=[]), classes),
        (dtcore.CART_REGRESSION.replace(pruning=[]), numbers),
    ]
    plain = [_seconds_per_tree(*host) for host in hosts]
    for part in list_components():
        if part.slot == "extras" or part.name == "refuse":
            continue
        ratios = []
        for (recipe, workload), usual in zip(hosts, plain, strict=True):
            variant = (
                recipe.add(part.name) if part.slot == "stopping" else recipe.replace(**{part.slot: part.name})
            )
            needed = not (recipe.is_regression and any(ratios))
            ratios.append(
                times(_seconds_per_tree(variant, workload) / usual)
                if needed and _has_meaning(variant)
                else ""
            )
        row(part.name, *ratios)


def _has_meaning(recipe):
    try:
        recipe.check()
    except dtcore.RecipeError:
        return False
    return True


def _seconds_per_tree(recipe, workload):
    fitting(recipe, workload._replace(X=workload.X[:2000], y=workload.y[:2000]))()
    counter = _Counter([])
    began = time.perf_counter()
    fitting(recipe.add(counter), workload)()
    return (time.perf_counter() - began) / len(counter.trees)


class _Counter:
    def __init__(self, trees):
        self.trees = trees

    @dtcore.hookimpl
    def dtcore_grown(self, tree):
        self.trees.append(tree.n_nodes)


def chart(path="docs/images/speed.png"):
    """Draw the last run of `c45`."""
    from matplotlib.figure import Figure

    results = json.loads(CHART_DATA.read_text())
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Time to fit, as a multiple of dtcore's C45")
    for at, (peer, colour, marker) in enumerate(
        [("scikit-learn", "#E69F00", "o"), ("YDF", "#0072B2", "s"), ("J48", "#009E73", "D")], 1
    ):
        ratios = [seconds[at] / seconds[0] if seconds[at] else float("nan") for seconds in results.values()]
        axes.scatter(ratios, list(results), label=peer, color=colour, marker=marker, zorder=3)
    axes.axvline(1, color="black", label="dtcore")
    axes.set_xticks(
        [1, 2, 5, 10, 20, 50, 100, 200], labels=[f"{n}x" for n in (1, 2, 5, 10, 20, 50, 100, 200)]
    )
    axes.invert_yaxis()
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(path, dpi=110)

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import dtcore
from dtcore.comparing.result import Comparison
from dtcore.errors import DataError, ExportError
from dtcore.pictures import plot_pruning_path
from tests.pictures.geometry import clashes, within
from tests.tree.by_hand import weather

NAMES = ("_small", "$big^$", "line")


def comparison(n_sets, errors=()):
    """On set d, the trees have 2 and 40 leaves, times d + 1. The third contestant is no tree."""
    sets = np.arange(n_sets).reshape(-1, 1, 1, 1)
    accuracy = np.reshape([[0.6, 0.7], [0.8, 0.9], [0.7, 0.7]], (1, 3, 1, 2)) + sets / 100
    leaves = np.reshape([[2, 2], [40, 40], [np.nan] * 2], (1, 3, 1, 2)) * (sets + 1)
    return Comparison(
        datasets=tuple(f"set {at}" for at in range(n_sets)),
        contestants=NAMES,
        metrics=("accuracy",),
        higher_is_better={"accuracy": True, "leaves": False},
        values={"accuracy": accuracy, "leaves": leaves},
        baseline=NAMES[0],
        errors=dict.fromkeys(errors, "failed"),
    )


def points(ax):
    return np.array([line.get_xydata()[0] for line in ax.lines])


@pytest.mark.parametrize("n_sets", [1, 5])
def test_each_data_set_has_a_panel_clear_of_the_legend(n_sets):
    figure = comparison(n_sets).plot(io.BytesIO())
    assert [ax.get_title() for ax in figure.axes] == [f"set {at}" for at in range(n_sets)]
    assert points(figure.axes[0]) == pytest.approx(np.array([[2, 0.65], [40, 0.85], [0, 0.7]]))
    assert tuple(text.get_text() for text in figure.legends[0].get_texts()) == NAMES
    figure.draw_without_rendering()
    boxes = [each.get_tightbbox().extents for each in (*figure.axes, *figure.legends)]
    assert not clashes(boxes)
    assert within(boxes, figure.bbox.extents).all()


def test_the_mean_leaves_out_sets_on_which_a_contestant_failed():
    ax = Figure().add_subplot()
    comparison(4, errors=[(1, 0, 0, 0), (2, 1, 0, 1)]).plot(ax=ax)
    assert ax.get_title() == "Mean over 2 data sets"
    assert points(ax)[:2] == pytest.approx(np.array([[4, 0.665], [80, 0.865]]))


def test_a_contestant_without_a_score_is_named():
    figure = comparison(2, errors=[(1, 0, 0, 0)]).plot(data="set 1")
    assert figure.legends[0].get_texts()[0].get_text() == "_small (no score)"
    assert points(figure.axes[0])[0] == pytest.approx([80, 0.86])


def test_what_cannot_be_plotted_is_explained():
    with pytest.raises(ExportError, match="Did you mean 'set 0'"):
        comparison(1).plot(data="set0")
    with pytest.raises(DataError, match="did not measure 'auc'"):
        comparison(1).plot(metric="auc")
    with pytest.raises(ExportError, match="No contestant has a score"):
        comparison(1, errors=[(0, at, 0, 0) for at in range(3)]).plot()
    with pytest.raises(ExportError, match="cost_complexity"):
        plot_pruning_path(weather())


@pytest.mark.parametrize("pruner", ["cost_complexity(folds=3)", "cost_complexity(alpha=0.05)"])
def test_a_pruning_path_marks_the_tree_that_was_kept(pruner):
    table = dtcore.read_table("lenses")
    tree = dtcore.ID3.add(pruner).fit(table, table.names[-1])
    path = tree.notes["pruning_path"]
    training, *_, kept = path.plot(io.BytesIO()).axes[0].lines
    assert training.get_xydata().T.tolist() == [path.n_leaves.tolist(), path.costs.tolist()]
    costs = path.costs if path.cv_costs is None else path.cv_costs
    assert kept.get_xydata().tolist() == [[tree.n_leaves, costs[path.chosen]]]
    assert plot_pruning_path(tree).axes[0].lines[-1].get_label().startswith(f"Kept: {tree.n_leaves} lea")

"""What the printed forms say once, what they leave to the full form, and what their figures mean."""

import numpy as np
import pytest

import dtcore
from dtcore.cli import main
from dtcore.data.table import Column
from tests.tree.by_hand import Ask, build, fork, leaf

LOANS = [["p", "ok"]] * 10 + [["q", "ok"]] * 7 + [["q", "bad"]] * 3
TOWNS = Column("town", "categorical", tuple(f"town {at:03}" for at in range(300)))


def forms(tree, row):
    return [str(tree), str(tree.rules()), str(tree.explain(row)), tree.to_dot()]


def loans(recipe=dtcore.ID3, **options):
    return recipe.fit(LOANS, "y", feature_names=["a", "y"], **options)


def towns():
    ask = Ask(0, listed={code: code % 2 for code in range(300)})
    return build(fork(ask, leaf(3, 0), leaf(0, 4)), [TOWNS])


@pytest.mark.parametrize(
    ("recipe", "options", "route"),
    [
        (dtcore.CART.replace(pruning=[]), {}, "(or missing"),
        (dtcore.C45, {"class_weight": "balanced"}, "% of missing)"),
    ],
)
def test_what_happens_to_gaps_is_said_once_and_in_full_on_request(recipe, options, route):
    X = np.random.default_rng(0).normal(size=(80, 1)) + np.random.default_rng(1).normal(0, 0.3, (80, 3))
    tree = recipe.fit(X, X.sum(axis=1) > 1.5, **options)
    for brief, full in ((tree.to_text(), tree.to_text(full=True)), (tree.rules(), tree.rules(full=True))):
        assert str(brief).count("missing") == 1
        assert str(brief).endswith("(full=True, or --full) give each route.")
        assert route in str(full) and "full=True" not in str(full)
    assert len(str(tree.rules()).split("\n\n")[1].splitlines()) == 2 + bool(options)
    assert "of missing" not in tree.to_dot()


def test_a_long_list_is_cut_and_says_so():
    tree = towns()
    listed = "town in {town 000, town 002, town 004, town 006, town 008, town 010, ... and 144 more}"
    assert str(tree).splitlines()[0] == f"{listed}: no (3.0)"
    assert str(tree).endswith("give the lists that are cut.")
    for text in forms(tree, ["town 000"]):
        assert "144 more" in text.replace("<BR/>", " ") and "298" not in text
    for full in (tree.to_text(full=True), tree.rules(full=True), tree.explain(["town 000"], full=True)):
        assert "town 296, town 298}" in str(full) and "more" not in str(full)
    assert "town 296, town 298}" in tree.to_html()
    assert "town 100" in tree.to_dot(full=True).replace("<BR/>", " ")


@pytest.mark.parametrize("form", ["text", "rules"])
def test_the_command_line_gives_the_full_form(form, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    towns().save("tree.json")
    for flags in ([], ["--full"]):
        assert main(["show", "tree.json", "--as", form, *flags]) == 0
        assert ("town 298" in capsys.readouterr().out) == bool(flags)


def test_each_figure_says_whether_it_is_reweighted(tmp_path):
    loans(class_weight="balanced").save(tmp_path / "tree.json")
    text, rules, explanation, dot = forms(dtcore.load(tmp_path / "tree.json"), ["q"])
    assert "y = bad (support 10.0, confidence 30% in the training rows; 70.8% reweighted by class)" in rules
    assert explanation.splitlines() == [
        "y = bad, with probability 70.8% (reweighted by class)",
        "a = q",
        "-> bad (10.0/7.0) in the training rows, not reweighted",
    ]
    note = "Counts are of the training rows, not reweighted. Predictions are reweighted by class."
    assert note in text and note in dot


def test_smoothing_and_costs_are_not_taken_for_class_weights():
    smoothed = loans(dtcore.ID3.replace(leaf="laplace"))
    assert "confidence 70% in the training rows; 66.7% smoothed" in str(smoothed.rules())
    costly = loans(costs={"bad": 5})
    assert costly.adjustment is None
    assert "least expected cost" in str(costly) and "least expected cost" in str(costly.rules())


def test_plain_figures_need_no_note():
    tree = loans(sample_weight=np.linspace(0.1, 2, len(LOANS)))
    assert not any("weighted" in text or "cost" in text for text in forms(tree, ["q"]))


def test_two_leaves_with_one_label_show_their_rates():
    rows = [["p", 1]] * 41 + [["p", 0]] * 59 + [["q", 1]] * 4 + [["q", 0]] * 96
    for recipe in (dtcore.ID3, dtcore.ID3.replace(leaf="laplace")):
        tree = recipe.fit([[a, ["no", "yes"][y]] for a, y in rows], "y", feature_names=["a", "y"])
        assert "no (100.0/41.0), 41% yes" in str(tree) and "no (100.0/4.0), 4% yes" in str(tree)
        assert [str(rule).split("), ")[-1] for rule in tree.rules()] == ["41% yes", "4% yes"]
        assert "n = 100 · 41% yes" in tree.to_dot()


@pytest.mark.parametrize(
    ("form", "numbered"),
    [("text", "\n#2 town in"), ("rules", "\n#2 IF"), ("dot", "#2 · n = 4"), ("html", "#2 \\u00b7 n = 4")],
)
def test_nodes_show_their_numbers_on_request(form, numbered, tmp_path, capsys):
    towns().save(tmp_path / "tree.json")
    for flags in ([], ["--numbers"]):
        assert main(["show", str(tmp_path / "tree.json"), "--as", form, *flags]) == 0
        assert (numbered in capsys.readouterr().out) == bool(flags)

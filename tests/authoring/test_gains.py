import datetime
import math

import pandas as pd
import pytest
from scipy import stats

import dtcore

WEATHER = dtcore.read_table("weather")


def rounded(found, field="gain"):
    return {name: round(getattr(row, field), 3) for name, row in found.items()}


@pytest.fixture
def book(reference):
    def read(name):
        table = dtcore.read_table(reference / "data/textbook" / name)
        return table, table.names[-1]

    return read


def test_fish():
    fish = dtcore.read_table("fish")
    found = dtcore.gains(fish, "fish", categorical="all")
    assert round(dtcore.entropy(fish["fish"]), 3) == round(found.entropy, 3) == 0.971
    assert rounded(found) == rounded(found, "score") == {"no surfacing": 0.420, "flippers": 0.171}
    assert rounded(found, "ratio") == {"no surfacing": 0.433, "flippers": 0.237}
    assert rounded(dtcore.gains(fish, "fish", criterion="gain_ratio"), "score") == rounded(found, "ratio")


def test_watermelon_2(book):
    found = dtcore.gains(*book("watermelon2_0_Ch.txt"))
    assert round(found.entropy, 3) == 0.998
    assert rounded(found) == {
        "色泽": 0.108,
        "根蒂": 0.143,
        "敲声": 0.141,
        "纹理": 0.381,
        "脐部": 0.289,
        "触感": 0.006,
    }
    assert found.best == "纹理"


def test_watermelon_2_with_missing_values(book):
    found = dtcore.gains(*book("watermelon2_0a_Ch.txt"))
    expected = {"色泽": 0.252, "根蒂": 0.171, "敲声": 0.145, "纹理": 0.424, "脐部": 0.289, "触感": 0.006}
    assert rounded(found) == rounded(found, "score") == expected


def test_watermelon_3(book):
    table, target = book("watermelon3_0_En.csv")
    density = dtcore.gains(table, target)["density"]
    assert (round(density.gain, 3), density.threshold, density.test) == (0.262, 0.3815, "<= 0.3815")
    inner = dtcore.gains(table, target, where={"texture": "little_blur"})
    assert inner["touch"].gain == pytest.approx(inner["density"].gain)
    assert inner.best == "touch"


def test_watermelon_training_part(book):
    found = rounded(dtcore.gains(*book("watermelon2_0_train_Ch.csv")))
    assert found["色泽"] == found["脐部"] == max(found.values()) == 0.275


def test_loans(book):
    table, target = book("lihang_loan_5-1.txt")
    found = dtcore.gains(table, target)
    assert round(dtcore.entropy(table[target]), 3) == 0.971
    assert rounded(found) == {"年龄": 0.083, "有工作": 0.324, "有自己的房子": 0.420, "信贷情况": 0.363}
    assert dtcore.gains(table, target, where="有自己的房子=否").best == "有工作"


@pytest.mark.parametrize(
    "labels", [list("aabbbc"), pd.Series([1, 1, 2, 2, 2, 3, None]), [0.5, 0.5, 1, 1, 1, 2.5]]
)
def test_entropy(labels):
    assert dtcore.entropy(labels) == pytest.approx(stats.entropy([2, 3, 1], base=2))


def test_entropy_of_weighted_and_pure_labels():
    assert dtcore.entropy(["a", "b"], sample_weight=[1, 3]) == pytest.approx(dtcore.entropy(list("abbb")))
    assert str(dtcore.entropy(["a", "a"])) == "0.0"
    with pytest.raises(dtcore.DataError, match="empty"):
        dtcore.entropy([])


def test_indexing():
    found = dtcore.gains(WEATHER, "play")
    assert found[0] is found["outlook"] is found["Outlook"]
    assert "outlok" not in found and found.get("outlok") is None
    assert pd.DataFrame(found.to_rows()).set_index("column")["gain"].idxmax() == found.best
    with pytest.raises(dtcore.DataError, match="Did you mean 'outlook'"):
        found["outlok"]


def test_wide_characters_line_up():
    assert str(dtcore.gains({"色泽": ["青", "黑"], "ab": [1, 1]}, [0, 1])).splitlines() == [
        "2 rows, entropy 1.000",
        "column   gain  split info  ratio  test",
        "色泽 *  1.000       1.000  1.000  青 | 黑",
        "ab      0.000       0.000  0.000  -",
    ]


X = {
    "kind": ["p", "p", "p", "q", "q", "r", None, None],
    "size": [1, 2, 3, 4, 5, 6, 7, None],
    "day": [datetime.date(2020, 1, day) for day in range(1, 9)],
    "a<b": ["<5", "<5", ">=5", ">=5", "<5", "<5", "<5", "<5"],
}
Y = [0, 1, 0, 1, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("where", "weight"),
    [
        ({"kind": "p"}, 4),
        ("kind = p", 4),
        ({"kind": ["p", "r"]}, 4 + 4 / 3),
        (["kind != q"], 4 + 4 / 3),
        ({"size": "<= 3.5"}, 3 + 3 / 7),
        (["size>1", "size <3"], 8 / 7),
        ("day >= 2020-01-07", 2),
        ({"a<b": ">=5"}, 2),
        ("a<b=<5", 6),
        ({}, 8),
    ],
)
def test_where_shares_out_the_rows_without_a_value(where, weight):
    assert dtcore.gains(X, Y, where=where).weight == pytest.approx(weight)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"knd": "p"}, "Did you mean 'kind'"),
        ({"kind": "z"}, "no value 'z'"),
        ("kind < p", "is categorical"),
        ("kind", "Cannot read"),
        ("size > big", "'big'"),
        ("size > 99", "No row meets"),
        (3, "where is a dict"),
    ],
)
def test_bad_where(where, message):
    with pytest.raises(dtcore.DtcoreError, match=message):
        dtcore.gains(X, Y, where=where)


def test_where_a_node_gives_what_the_builder_saw_there():
    recipe = dtcore.ID3.replace(missing="fractional")
    steps = recipe.add("trace").fit(X, Y).notes["trace"].steps
    assert len(steps) > 3
    for step in steps:
        found = dtcore.gains(X, Y, where=step.node)
        assert found.weight == pytest.approx(step.node.weight)
        for rival in step.rivals or ():
            assert found[rival.column].gain == pytest.approx(rival.score)


def test_pure_node_has_no_gain():
    found = dtcore.gains(WEATHER, "play", where="outlook=overcast")
    assert found.best is None and set(rounded(found).values()) == {0}


def test_regression_and_two_branch_criteria():
    found = dtcore.gains({"x": [1, 2, 3, 4]}, [0.0, 0, 3, 3], criterion="squared_error")
    assert (found["x"].score, found["x"].threshold) == (2.25, 2.5)
    assert math.isnan(found["x"].gain) and "gain" not in str(found)
    assert dtcore.gains(WEATHER, "play", criterion="twoing")["outlook"].counts.shape == (2, 2)
    assert dtcore.gains(WEATHER, "play", recipe="cart")["outlook"].test.count("|") == 1

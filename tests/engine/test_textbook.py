"""The trees of Harrington, Li Hang and Zhou Zhihua."""

import pytest

import dtcore


@pytest.fixture
def read(reference):
    return lambda name, **options: dtcore.read_table(reference / "data/textbook" / name, **options)


def n_errors(tree):
    return sum(node.errors for node in tree.nodes() if node.is_leaf)


def test_fish():
    rows, names = [[1, 1], [1, 1], [1, 0], [0, 1], [0, 1]], ["no surfacing", "flippers"]
    tree = dtcore.ID3.fit(rows, ["yes", "yes", "no", "no", "no"], feature_names=names, categorical="all")
    assert repr(tree.to_dict()) == "{'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}"
    assert names == ["no surfacing", "flippers"]


def assert_lenses(table, **options):
    id3, c45 = (recipe.fit(table, table.names[-1], **options) for recipe in (dtcore.ID3, dtcore.C45))
    astigmatic, tear_rate = table.names[-3:-1]
    assert [node.test.column.name for node in id3.nodes() if node.test and node.depth < 2] == [
        tear_rate,
        astigmatic,
    ]
    assert (id3.n_leaves, n_errors(id3)) == (9, 0)
    assert (c45.n_leaves, n_errors(c45)) == (4, 2)


def test_the_bundled_lenses():
    assert_lenses(dtcore.read_table("lenses"))


@pytest.mark.parametrize("name", ["lenses.txt", "lenses.data"])
def test_lenses_as_people_saved_them(read, name):
    assert_lenses(read(name), categorical="all")


def test_watermelons_with_numbers(read):
    assert dtcore.ID3.fit(read("watermelon3_0_En.csv"), "label").to_dict() == {
        "texture": {
            "blur": 0,
            "distinct": {"density": {"<= 0.3815": 0, "> 0.3815": 1}},
            "little_blur": {"touch": {"hard_smooth": 0, "soft_stick": 1}},
        }
    }
    assert dtcore.ID3.fit(read("watermelon3_0_Ch.csv"), "好瓜").to_dict() == {
        "纹理": {
            "模糊": "否",
            "清晰": {"密度": {"<= 0.3815": "否", "> 0.3815": "是"}},
            "稍糊": {"触感": {"硬滑": "否", "软粘": "是"}},
        }
    }


@pytest.mark.parametrize(
    ("name", "missing"), [("watermelon2_0_Ch.txt", "refuse"), ("watermelon2_0a_Ch.txt", "fractional")]
)
def test_watermelons_are_first_told_by_texture(read, name, missing):
    assert dtcore.ID3.replace(missing=missing).fit(read(name), "好瓜").root.test.column.name == "纹理"


def test_the_earlier_of_two_tied_columns_wins(read):
    columns = read("watermelon2_0_train_Ch.csv").to_dict()
    for pair in (["色泽", "脐部"], ["脐部", "色泽"]):
        tree = dtcore.ID3.fit({name: columns[name] for name in pair} | columns, "好瓜")
        assert tree.root.test.column.name == pair[0]


def test_loans(read):
    assert dtcore.ID3.fit(read("lihang_loan_5-1.txt"), "类别").to_dict() == {
        "有自己的房子": {"是": "是", "否": {"有工作": {"是": "是", "否": "否"}}}
    }


def test_a_number_is_tested_again_and_its_threshold_goes_left():
    tree = dtcore.ID3.fit([[1], [2], [3]], ["a", "b", "a"])
    assert tree.predict([[1.5], [1.6], [2.5], [2.6]]).tolist() == ["a", "b", "b", "a"]


def test_a_node_with_no_gain_takes_its_own_majority():
    X, y = [["p", 0]] * 6 + [["q", 0]] * 3, ["no"] * 6 + ["yes", "yes", "no"]
    assert dtcore.ID3.fit(X, y, feature_names=["a", "b"]).to_dict() == {"a": {"p": "no", "q": "yes"}}


def test_the_row_numbers_may_be_ignored_though_the_reader_dropped_them(reference):
    table = dtcore.read_table(reference / "data" / "textbook" / "watermelon2_0_Ch.txt")
    assert dtcore.ID3.fit(table, "好瓜", ignore=["编号"]) == dtcore.ID3.fit(table, "好瓜")
    with pytest.raises(dtcore.DataError, match="编码"):
        dtcore.ID3.fit(table, "好瓜", ignore=["编码"])

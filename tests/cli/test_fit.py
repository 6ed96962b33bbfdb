import re
import unicodedata

import numpy as np
import pytest
from sklearn import metrics

import dtcore
from dtcore.data import deal_folds, prepare

SHOPS = """size,zip,id_text,w,group,buys
S,007,a1,1,m,no
S,007,a2,1,f,no
M,7,a3,2,m,no
M,007,a4,1,f,yes
L,7,a5,3,m,yes
L,,a6,1,f,yes
XL,7,a7,1,m,yes
"""


def numbers_csv(n=60):
    x = np.random.default_rng(0).random((n, 2)).round(3)
    return "a,b,y\n" + "".join(f"{a},{b},{3 * (a > 0.5) + b:.3f}\n" for a, b in x)


def test_results_go_to_standard_output_and_summaries_to_standard_error(run):
    ran = run("fit lenses --recipe c45")
    tree = dtcore.C45.fit(dtcore.read_table("lenses"), "contact-lenses")
    assert ran.out == (
        f"{tree}\n\nSize: 7 nodes, 4 leaves, depth 3\nTraining error: 2 of 24 (8.33%)\n"
        "          error     AUC  log loss\ntree      8.33%  0.9760    0.1922\nbaseline  37.5%  0.5000    0.9192\n"
    )
    assert re.search(r"astigmatism +categorical +0 +no, yes", ran.err)
    assert re.search(r"Recipe: c45\n +criterion +gain_ratio", ran.err)


def test_the_flags_give_the_tree_that_the_library_does(run, write):
    write("shops.csv", SHOPS)
    ran = run(
        "fit shops.csv --recipe id3 --ordinal size=S,M,L,XL --categorical zip --ignore id_text --weight w "
        "--extra group --class-weight yes=2 --costs no:yes=3 --leaf laplace --add max_depth(2) --save t.json"
    )
    recipe = dtcore.ID3.replace(leaf="laplace").add("max_depth(2)")
    expected = recipe.fit(
        dtcore.read_table("shops.csv", categorical=["zip"]), "buys", ordinal={"size": ["S", "M", "L", "XL"]},
        ignore=["id_text"], sample_weight="w", extra=["group"], class_weight={"yes": 2},
        costs={("no", "yes"): 3},
    )  # fmt: skip
    saved = dtcore.load("t.json")
    assert saved == expected
    assert saved.recipe == expected.recipe
    assert re.search(r"size +ordinal +0 +S < M < L < XL\n +zip +categorical +1 +007, 7", ran.err)
    assert " of 10 " in ran.out


@pytest.mark.parametrize(
    ("flags", "pruning"),
    [
        ("--pruning none", []),
        ("--pruning collapse --pruning 'error_based(0.1)'", ["collapse", "error_based(confidence=0.1)"]),
        ("--pruning 'error_based, collapse'", ["error_based", "collapse"]),
    ],
)
def test_a_list_slot_is_replaced_whole(run, flags, pruning):
    run(f"fit lenses {flags} --save t.json")
    assert dtcore.load("t.json").recipe["pruning"] == pruning


@pytest.mark.parametrize("costs", ["no=5", "no:yes=5,yes:no=1", "[[0,1],[5,0]]", "\"{'no': 5}\""])
def test_each_spelling_of_costs(run, costs):
    ran = run(f"fit weather --add max_depth(0) --costs {costs} --save t.json")
    assert dtcore.load("t.json").costs.tolist() == [[0, 1], [5, 0]]
    assert "9 of 14 (64.3%), cost 9" in ran.out


def test_the_target_is_the_last_column_that_has_no_other_use(run, write):
    write("d.csv", "x,y,w\n1,a,5\n3,b,5\n2,a,5\n")
    assert "x <= 2: a (10.0)" in run("fit d.csv --recipe c45 --weight w").out


def test_an_ignored_column_may_hold_anything(run, write):
    write(
        "d.csv",
        "id,x,junk,y\n"
        + "".join(f"{i},{i % 2},{'oops' if i == 9 else i / 2},{'ab'[i % 2]}\n" for i in range(30)),
    )
    assert "oops" in run("fit d.csv", status=1).err
    assert "0 of 30" in run("fit d.csv --ignore junk --ignore id").out


def test_cross_validation_equals_scikit_learn_s_counts(run):
    table = dtcore.read_table("lenses")
    folds = deal_folds(prepare(table, "contact-lenses", task="classification"), 4, 7).of_row
    truth, predicted = np.array(table["contact-lenses"]), np.empty(24, object)
    for fold in range(4):
        tree = dtcore.ID3.fit(table.take(folds != fold), "contact-lenses")
        predicted[folds == fold] = tree.predict(table.take(folds == fold))
    lines = run("fit lenses --recipe id3 --folds 4 --seed 7").out.splitlines()
    assert f"4-fold cross-validation error: {(truth != predicted).sum()} of 24" in "".join(lines)
    printed = np.array([line.split()[1:] for line in lines[-3:]], float)
    labels = {"labels": list(tree.classes)}
    precision, recall, *_ = metrics.precision_recall_fscore_support(truth, predicted, **labels)
    expected = np.c_[metrics.confusion_matrix(truth, predicted, **labels), precision, recall]
    np.testing.assert_allclose(printed, expected, atol=5e-4)


def test_a_class_that_one_fold_lacks_keeps_its_costs_out_of_that_fold(run, write):
    write("d.csv", "x,y\n" + "1,b\n2,c\n" * 6 + "3,a\n")
    out = run("fit d.csv --folds 3 --costs a=4 --class-weight a=2").out
    assert "cross-validation error: 1 of 13 (7.69%), cost 4" in out


def test_a_test_file_may_have_new_classes_new_values_and_no_target(run, write):
    write("t.csv", "PLAY,windy,humidity,temperature,outlook\nmaybe,TRUE,high,hot,sunny\n"
          "yes,TRUE,high,hot,foggy\n?,TRUE,high,hot,sunny\nYes,TRUE,high,hot,overcast\n")  # fmt: skip
    ran = run("fit weather --recipe c45 --test t.csv")
    assert "Test error: 2 of 3" in ran.out
    assert re.search(r"maybe +0 +1 +0 +- +0.000", ran.out)
    assert "1 value unseen in training, taken as missing: 1 in outlook" in ran.err


def test_regression_reports_rmse_and_r2(run, write):
    write("d.csv", numbers_csv())
    out = run(
        "fit d.csv --recipe cart_regression --pruning none --add max_depth(2) --folds 3 --save t.json"
    ).out
    table = dtcore.read_table("d.csv")
    pair = table["y"], dtcore.load("t.json").predict(table)
    assert f"RMSE {metrics.root_mean_squared_error(*pair):.5g}, R² {metrics.r2_score(*pair):.4f}" in out
    assert "3-fold cross-validation error: RMSE" in out


@pytest.mark.parametrize("values", [np.arange(60) / 7, np.arange(60) * 1000])
def test_a_continuous_target_is_told_which_recipe_to_use(run, write, values):
    write("d.csv", "x,y\n" + "".join(f"{i % 5},{y}\n" for i, y in enumerate(values)))
    assert "--recipe auto_regression" in run("fit d.csv --criterion gini", status=1).err
    assert "y is taken for a quantity" in run("fit d.csv").err
    assert "of 60" in run("fit d.csv --categorical y").out


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--target word", "auto"),
        ("--target grade", "auto"),
        ("--target price", "auto_regression"),
        ("--target price --max-depth 1", "auto_regression"),
        ("--target price --target grade", "auto_regression"),
        ("--target price --categorical price", "auto"),
        ("--target grade --criterion poisson", "auto_regression, changed"),
        ("--target price --leaf median", "auto_regression, changed"),
    ],
)
def test_the_target_or_the_flags_choose_the_default_recipe(run, write, flags, name):
    write("d.csv", "word,grade,price\n" + "".join(f"{'ab'[n % 2]},{n % 3},{n % 12 * 5}\n" for n in range(36)))
    assert f"Recipe: {name}\n" in run(f"fit d.csv {flags}").err


def test_compare_starts_from_the_default_for_the_target(run, write):
    write("d.csv", "x,price\n" + "".join(f"{n % 6},{n % 6 + n / 100}\n" for n in range(36)))
    assert run("compare d.csv --folds 2 -j 1").err.startswith("auto_regression: ")


def test_validation_rows_steer_the_pruner(run, write):
    write(
        "v.csv", "outlook,temperature,humidity,windy,play\nsunny,hot,high,TRUE,yes\nrainy,hot,high,TRUE,yes\n"
    )
    assert "1 leaf" in run("fit weather --recipe id3 --pruning reduced_error --validation v.csv").out
    assert "5 leaves" in run("fit weather --recipe id3 --pruning reduced_error --validation weather").out
    unused = run("fit weather --recipe c45 --validation v.csv")
    assert "--pruning reduced_error" in unused.err
    assert "Validation error: 2 of 2 (100%)\n" in unused.out


def test_the_trace_is_printed_and_is_no_part_of_the_saved_recipe(run):
    assert "Split on outlook" in run("fit weather --recipe c45 --trace --save t.json").out
    assert dtcore.load("t.json").recipe == dtcore.C45.to_dict()


def test_the_reader_s_options_and_standard_input(run, write):
    text = "a title\n1|1,5|-|x\n2|2,5|p|y\n3|3,5|p|y\n"
    flags = "--skip 1 --no-header --separator pipe --decimal , --missing-values=- --names n,a,b,c"
    ran = run(f"fit - --recipe id3 --keep-row-numbers {flags}", stdin=text)
    assert "standard input: 3 rows, 4 columns" in ran.err
    assert re.search(r"n +numeric +0\n +a +numeric +0\n +b +categorical +1", ran.err)


def test_chinese_columns_line_up(run, write):
    write("d.csv", "编号,色泽,sugar含糖率,好瓜\n1,青绿,0.4,好瓜\n2,乌黑,0.3,no\n3,青绿,0.5,好瓜\n", "gbk")
    ran = run("fit d.csv --test d.csv --encoding gbk")

    def width(text):
        return sum(1 + (unicodedata.east_asian_width(char) == "W") for char in text)

    assert len({width(line) for line in ran.out.splitlines()[-3:]}) == 1
    kinds = re.findall(r"^(  (?!The)\S+ +)(?:kind|categorical|numeric|target) ", ran.err, re.MULTILINE)
    assert len(kinds) == 4
    assert len(set(map(width, kinds))) == 1
    assert "'编号', as row numbers" in ran.err


def test_a_wide_table_is_summed_up(run, write):
    write("d.csv", ",".join(f"c{i}" for i in range(101)) + "\n" + "5," * 100 + "a\n" + "7," * 99 + ",b\n")
    assert re.search(r"\.\.\. 60 more +numeric +1", run("fit d.csv").err)


def test_a_plugin_file_and_a_recipe_file(run, write):
    write(
        "mine.py",
        "import dtcore\n@dtcore.impurity\ndef mine(p, *, q=2.0):\n    return 1 - (p**q).sum(axis=-1)\n",
    )
    write("r.toml", 'base = "id3"\ncriterion = "mine(q=3)"\n')
    assert "mine" in run("fit lenses --recipe r.toml", status=1).err
    run("fit lenses --no-plugins --plugin mine.py --recipe r.toml --save t.json")
    assert dtcore.load("t.json").recipe["criterion"] == "mine(q=3)"


def test_a_column_of_ticks_is_pointed_out(run, write):
    write("ticks.csv", "vip,buys\nx,yes\nx,yes\n,no\n,no\n,no\n")
    assert re.search("vip: one value.*--missing own_branch", run("fit ticks.csv --recipe c45").err)
    assert "vip is missing: no (3.0)" in run("fit ticks.csv").out
    assert "vip is missing: no (3.0)" in run("fit ticks.csv --missing own_branch").out


def test_the_summary_says_what_was_left_out_and_which_column_is_the_target(run, write):
    write("d.csv", "name,plan,left\n" + "".join(f"P{n},{'ab'[n % 2]},{'ny'[n % 2]}\n" for n in range(30)))
    ran = run("fit d.csv --recipe id3 --save tree.json")
    assert "Left out name, an identifier" in ran.err
    assert "The target is the last column, left. For another, give --target." in ran.err
    assert ran.out.startswith("plan = a")
    assert "last column" not in run("fit d.csv --target left").err
    assert "Left out name" in run("show tree.json").err


def test_a_last_column_of_distinct_texts_is_refused(run, write):
    write(
        "d.csv", "left,plan,remark\n" + "".join(f"{'ny'[n % 2]},{'ab'[n % 2]},call {n}\n" for n in range(24))
    )
    ran = run("fit d.csv", status=1)
    assert "'remark' cannot be learned" in ran.err and "--target" in ran.err


def test_a_table_of_counts_is_cross_validated_as_its_rows(run, write):
    write("d.csv", "smell,n,bad\nnone,3400,no\nnone,100,yes\nfoul,2000,yes\nanise,500,no\n")
    assert "--weights-are" in run("fit d.csv --recipe cart --weight n", status=1).err
    out = run("fit d.csv --recipe cart --weight n --weights-are counts --folds 5").out
    assert "cross-validation error: 100 of 6,000" in out


def test_groups_only_and_the_limits(run, write):
    write(
        "d.csv",
        "a,b,who,y\n" + "".join(f"{n * 3},{n // 14 % 2},{n // 4},{'nyn'[n // 14]}\n" for n in range(40)),
    )
    ran = run(
        "fit d.csv --recipe id3 --groups who --only a --folds 10 --max-leaves 3 --min-leaf 6 --max-depth 2"
    )
    assert ran.out.startswith("a <=") and "3 leaves" in ran.out
    assert "10 groups are too few" in run("fit d.csv --groups who --folds 11", status=1).err

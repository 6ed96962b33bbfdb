import datetime as dt
import enum
import subprocess
import sys
from decimal import Decimal

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.data import Column, encode
from dtcore.errors import DataError, ExportError
from dtcore.export import standalone
from tests.tree.by_hand import chain, weather
from tests.tree.strategies import comparable, predictions, probe_rows, trees


def exported(tree):
    namespace = {}
    exec(tree.to_python(), namespace)
    return namespace


@pytest.mark.filterwarnings("ignore::dtcore.tree.UnseenValuesWarning")
@given(trees())
def test_any_tree_equals_predict(tree):
    module, (rows, _) = exported(tree), probe_rows(tree)
    for row, wanted in zip(rows, predictions(tree, rows), strict=True):
        if wanted is None:
            with pytest.raises(ValueError, match="refuses"):
                module["predict"](row)
            continue
        got = module["predict"](row)
        assert (comparable(got), type(comparable(got))) == (wanted, type(wanted))
        outputs = module["predict_outputs"](row)
        assert tuple(outputs) == tree.output_names
        assert comparable(list(outputs.values())) == comparable(tree.predict_outputs([row])[0].tolist())
        if not tree.is_regression:
            assert list(module["predict_proba"](row).values()) == tree.predict_proba([row])[0].tolist()


@pytest.mark.parametrize("shares", [[1, 0], [0.5, 0.5]])
def test_a_tree_thousands_deep(shares):
    tree, rows = chain(3000, shares), [{"x": x} for x in (0, 2998, 2999, 5000, None)]
    assert list(map(exported(tree)["predict"], rows)) == tree.predict(rows).tolist()


def test_it_runs_with_no_packages_at_hand(tmp_path):
    (tmp_path / "model.py").write_text(weather().to_python(), "utf-8")
    code = "import model; print(model.predict({'Outlook ': 'sunny', 'humidity': '80', 'windy': None}))"
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("no\n", "")


def test_a_lacking_column_is_named():
    with pytest.raises(ValueError, match="lacks the column 'humidity'"):
        exported(weather())["predict"]({"outlook": "overcast", "windy": True})


def test_a_label_with_no_literal_is_refused():
    target = Column("y", "categorical", tuple(enum.Enum("Answer", ["NO", "YES"])))
    with pytest.raises(ExportError, match="no literal"):
        attrs.evolve(weather(), target=target).to_python()


PLAIN = [
    *(
        "red",
        "Red",
        " red",
        "RED ",
        "7",
        "007",
        "7.0",
        "true",
        "True",
        "1",
        "",
        " ",
        "2020-01-02",
        "Straße",
        "STRASSE",
    ),
    *(7, 1, 0, 2.5, "2.5", 0.1, "0.1", 7.0, True, False, Decimal("2.5"), Decimal(7), 10**400, "nan", "inf"),
    *(
        dt.date(2020, 1, 2),
        dt.datetime(2020, 1, 2),
        dt.datetime(2020, 1, 2, 1, tzinfo=dt.UTC),
        dt.time(0, 0, 7),
    ),
    dt.timedelta(seconds=7),
]
FOREIGN = [
    *(
        None,
        float("nan"),
        pd.NA,
        pd.NaT,
        np.float32(2.5),
        np.float32(0.1),
        np.int8(7),
        np.True_,
        np.str_("red"),
        b"red",
    ),
    *(
        np.datetime64("2020-01-02"),
        np.datetime64("2020-01-02", "ns"),
        np.datetime64("NaT"),
        pd.Timestamp("2020-01-02"),
    ),
]


@given(
    st.lists(st.sampled_from(PLAIN), min_size=1, max_size=6, unique=True),
    st.sampled_from(["ordinal", "numeric", "time"]),
)
def test_values_are_read_as_predict_reads_them(categories, kind):
    categories = tuple(categories) if kind == "ordinal" else ()
    ours = Column(
        "c", "ordinal" if categories else "numeric", categories, time="datetime" if kind == "time" else None
    )
    theirs = standalone.Column(kind, categories)
    for value in PLAIN + FOREIGN:
        try:
            wanted = encode([{"c": value}], [ours]).cells.item()
        except DataError:
            with pytest.raises(ValueError, match="must hold"):
                theirs.read(value, "c")
        else:
            assert theirs.read(value, "c") == (wanted if wanted == wanted else None), value

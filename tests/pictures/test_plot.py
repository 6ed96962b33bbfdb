import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

import dtcore
from dtcore import limits
from dtcore.errors import DataError, DataTypeError, ExportError, MissingExtraError
from dtcore.export.wording import value_text
from tests.pictures.geometry import assert_tidy, paths, words
from tests.pictures.samples import MARKUP, bushy, grouped, marked_up, named, regression
from tests.tree.by_hand import chain, weather
from tests.tree.strategies import trees

HARD = {
    "weather": weather,
    "lone leaf": lambda: weather().cut([0]),
    "regression": regression,
    "markup": marked_up,
    "subsets": lambda: grouped(60),
    "wide letters": lambda: named("W" * 90, ["M" * 70, "i" * 70], ("W" * 150, "Åg")),
    "many classes": lambda: named("id", range(40), tuple(f"class {at}" for at in range(30))),
    "deep": lambda: chain(3000),
}


@pytest.mark.parametrize("orientation", ["down", "right"])
@pytest.mark.parametrize("name", HARD)
def test_nothing_overlaps(name, orientation):
    assert_tidy(HARD[name]().plot(orientation=orientation, title="A title", max_leaves=8).axes[0])


@pytest.mark.filterwarnings("ignore:No installed font")
@settings(max_examples=12)
@given(trees(), st.integers(2, 10))
def test_nothing_overlaps_in_any_tree(tree, max_leaves):
    assert_tidy(tree.plot(max_leaves=max_leaves).axes[0])


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("recipe", "file"),
    [
        ("C45", "classification/credit-g"),
        ("CART", "classification/soybean"),
        ("CART_REGRESSION", "regression/servo"),
    ],
)
def test_nothing_overlaps_on_public_data(reference, recipe, file):
    table = dtcore.read_table(reference / "data" / f"{file}.arff")
    assert_tidy(getattr(dtcore, recipe).fit(table, table.names[-1]).plot().axes[0])


def test_it_fits_given_axes_and_follows_their_size():
    figure = Figure(figsize=(12, 5), layout="constrained")
    ax, other = figure.subplots(1, 2)
    assert weather().plot(ax=ax, row={"outlook": None, "humidity": 80, "windy": True}) is figure
    assert_tidy(ax)
    before = ax.texts[0].get_fontsize()
    figure.set_size_inches(7, 3)
    assert_tidy(ax)
    assert ax.texts[0].get_fontsize() < 0.7 * before
    assert len(paths(ax, "path")) == 5
    assert not other.has_data()


@pytest.mark.parametrize("inches", [2, 3, 4])
def test_tiny_text_still_keeps_to_its_cards(inches):
    ax = Figure(figsize=(inches, inches)).add_subplot()
    named("injury", ["Nonincapacitating_Evident_Injury" + letter for letter in "abc"]).plot(ax=ax)
    assert_tidy(ax)


def test_a_large_tree_says_what_it_folded():
    figure = bushy(500).plot()
    assert len(paths(figure.axes[0], "cards", "folded")) == 31
    assert "of the 500 leaves" in " ".join(words(figure))


def test_every_value_of_a_group_is_shown_up_to_a_stated_length():
    shown = " ".join(words(grouped(60).plot(full=True))).translate(str.maketrans("{},", "   ")).split()
    assert {f"town-{at}" for at in range(60)} <= set(shown)
    assert "more characters" in " ".join(words(grouped(5000).plot(full=True)))


def test_text_stays_text_even_where_settings_ask_for_tex():
    file = io.BytesIO()
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "none"}):
        marked_up().plot(file, format="svg")
    svg = ElementTree.fromstring(file.getvalue())
    text = "".join("".join(each.itertext()) for each in svg.findall(".//{*}text")).replace(" ", "")
    assert all(value_text(value).replace(" ", "") in text for value in MARKUP)
    assert not svg.findall(".//{*}script")


def test_the_suffix_gives_the_format(tmp_path):
    for name in ("tree.PNG", "tree.svg", "tree.pdf"):
        figure = marked_up().plot(tmp_path / name)
    with Image.open(tmp_path / "tree.PNG") as image:
        assert image.format == "PNG"
        assert image.size == pytest.approx(figure.get_size_inches() * 150, abs=1)
    svg = ElementTree.parse(tmp_path / "tree.svg").getroot()
    assert svg.tag.endswith("svg") and not svg.findall(".//{*}script")
    assert (tmp_path / "tree.pdf").read_bytes().startswith(b"%PDF")
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("tree", {}, ExportError, "End .* with .png"),
        ("tree.pgn", {}, ExportError, "cannot be saved as 'pgn'"),
        ("tree.html", {}, ExportError, "use to_html"),
        ("tree.png", {"dpi": 0}, ExportError, "dpi"),
        ("tree.png", {"dpi": 10_000}, ExportError, "too large for PNG"),
        ("tree.png", {"orientation": "up"}, ExportError, "orientation"),
        ("tree.png", {"ax": [1, 2]}, DataTypeError, "one matplotlib Axes"),
    ],
)
def test_a_refusal_leaves_the_earlier_file(tmp_path, name, options, error, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(error, match=message):
        weather().plot(tmp_path / name, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_axes_in_the_place_of_a_path_are_explained():
    with pytest.raises(DataTypeError, match="ax="):
        weather().plot(Figure().add_subplot())


@pytest.mark.parametrize("max_depth", [None, 4])
def test_an_endless_plot_is_refused(monkeypatch, max_depth):
    monkeypatch.setattr(limits, "MAX_CARDS", 8)
    with pytest.raises(DataError, match="to_html"):
        chain(10).plot(max_leaves=None, max_depth=max_depth)


def test_without_matplotlib_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(MissingExtraError, match=r"\[plot\]"):
        weather().plot()


def test_only_a_plot_imports_matplotlib_and_it_changes_no_global_state(tmp_path):
    named("色泽", ["青绿", "乌黑"]).save(tmp_path / "tree.json")
    program = """
import sys, dtcore
tree = dtcore.load("tree.json")
tree.to_html(), tree.to_dot()
assert "matplotlib" not in sys.modules
import matplotlib.font_manager
def state():
    settings = {key: repr(value) for key, value in dict.items(matplotlib.rcParams)}
    return settings, list(matplotlib.font_manager.fontManager.ttflist)
before = state()
tree.plot("tree.png")
assert state() == before and "matplotlib.pyplot" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

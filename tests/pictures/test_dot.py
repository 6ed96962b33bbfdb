import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

from dtcore.export.wording import subject_text, value_text
from tests.pictures.samples import MARKUP, bushy, grouped, marked_up, named
from tests.tree.by_hand import chain, weather
from tests.tree.strategies import trees

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot")


def drawn(source):
    """The text that Graphviz draws for each node and edge, by its name, without blanks."""
    done = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True)
    assert not done.stderr
    groups = ElementTree.fromstring(done.stdout).findall(".//{*}g[@class]")
    texts = {
        g.findtext("{*}title"): "".join(each.text or "" for each in g.findall("{*}text")) for g in groups
    }
    return {name: squeezed(text) for name, text in texts.items()}


def squeezed(text):
    return "".join(text.split())


@needs_graphviz
@settings(max_examples=25)
@given(trees(max_depth=3))
def test_graphviz_draws_every_node_and_edge(tree):
    found = drawn(tree.to_dot())
    assert len(found) == 2 * tree.n_nodes
    for node in tree.nodes():
        if node.test:
            assert found[str(node.index)].startswith(squeezed(subject_text(node.test, full=False)))
        assert all(f"{node.index}->{child.index}" in found for child in node.children)


@needs_graphviz
def test_text_stays_text():
    found = drawn(marked_up().to_dot(orientation="right"))
    assert [found[f"0->{at + 1}"] for at in range(len(MARKUP))] == [squeezed(value_text(v)) for v in MARKUP]
    assert found["tree"].startswith(squeezed(MARKUP[1]))


@needs_graphviz
@pytest.mark.parametrize("label", ["<b>&amp;]", r"\N \G"])
def test_the_class_in_a_rate_stays_text(label):
    assert drawn(named("id", "ab", ("no", label)).cut([0]).to_dot())["0"].endswith(squeezed(f"66.7% {label}"))


@needs_graphviz
def test_folded_marked_and_huge_labels_parse():
    assert "ofthe200leaves" in drawn(bushy(200).to_dot(max_leaves=5, row={"x": None}))["tree"]
    assert drawn(grouped(20_000).to_dot())["0->1"].startswith("in{town-0,town-2,")


def test_nothing_folds_unasked_and_depth_is_no_limit():
    assert chain(3000).to_dot().count(" -> ") == 6000


def test_it_saves(tmp_path):
    assert weather().to_dot(tmp_path / "tree.dot") == (tmp_path / "tree.dot").read_text("utf-8")

import importlib
import pickle

import cloudpickle
import pytest

import dtcore
from dtcore.recipes import (
    Listing,
    list_components,
    list_recipes,
    load_plugin,
    plugin_failures,
    resolve_recipe,
    turn_plugins_off,
)

LENSES = dtcore.read_table("lenses")


def criterion(name):
    return f'''
@dtcore.impurity
def {name}(p, *, q=2.0):
    """One line
    and its end.

    More.
    """
    return 1 - (p**q).sum(axis=-1)
'''


def package(name):
    return f"{criterion(name)}\n@dtcore.hookimpl\ndef dtcore_components():\n    return [{name}]\n"


def test_entry_points_of_one_name_both_load(install):
    install("first", package("one"))
    install("second", package("two"))
    assert dtcore.C45.replace(criterion="gain_ratio(impurity=one(q=1.5))").fit(LENSES, -1).n_leaves == 4
    assert Listing("two", "criterion", "q=2.0", "One line and its end.", "second") in list_components()


def test_recipe_may_name_a_later_packages_component(install):
    install("aaa", "def dtcore_recipes(): return {'Mine-1.0': dtcore.C45.replace(criterion='late')}")
    install("zzz", package("late"))
    assert str(resolve_recipe("mine_10").criterion) == "late"
    assert list_recipes()[-1].package == "aaa"


def test_clash_names_both_providers_and_spares_the_rest(install):
    install("first", package("same"))
    install("second", package("same"))
    with pytest.raises(dtcore.PluginError, match=r"both first \(first_plugin\) and second \(second_plugin\)"):
        dtcore.component("same")
    assert resolve_recipe("c45").fit(LENSES, -1).n_leaves == 4


def test_installing_never_changes_a_built_in_recipe(install):
    before = resolve_recipe("id3")
    dtcore.recipes.reset_registry()
    install("rival", package("information_gain"))
    assert resolve_recipe("id3") == before
    with pytest.raises(dtcore.PluginError, match="both dtcore and rival"):
        dtcore.component("information_gain")


MISSPELT = """
@attrs.frozen
class Rule:
    @dtcore.hookimpl
    def dtcore_stopp(self, nodes): ...
def dtcore_components(): return [Rule]
"""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("def (", "SyntaxError"),
        ("", "neither dtcore_components"),
        ("def dtcore_component(): ...", "Did you mean 'dtcore_components'"),
        (MISSPELT, "Did you mean 'dtcore_stop'"),
        ("def dtcore_components(): ...", "must return a list"),
        ("def dtcore_components(): return [len]", "not a component"),
        ("def dtcore_recipes(): return ['c45']", "must give recipes"),
        ("def dtcore_recipes(): return [dtcore.C45.add('max_depth')]", "has no name"),
        (criterion("lost") + "def dtcore_components(): return [lost(q=3)]", "default parameters"),
        (package("lost") + "def dtcore_recipes(): 1 / 0", "ZeroDivisionError"),
    ],
)
def test_failing_plugin_is_reported_and_the_rest_work(install, source, message):
    install("bad", source)
    install("good", package("fine"))
    with pytest.warns(UserWarning, match=f"plugin bad .*{message}"):
        assert str(dtcore.component("fine")) == "fine"
    assert list(plugin_failures()) == ["bad (bad_plugin)"]
    with pytest.raises(dtcore.RecipeError, match=f"no component 'lost'.*{message}"):
        dtcore.component("lost")


@pytest.mark.parametrize("imported_first", [False, True])
def test_plugin_may_use_the_registry_while_it_is_imported(install, imported_first):
    install("eager", "BASE = dtcore.recipes.resolve_recipe('c45').add('max_depth(1)')\n" + package("keen"))
    if imported_first:
        importlib.import_module("eager_plugin")
    assert str(dtcore.component("keen")) == "keen"


def test_switch_leaves_outside_plugins_unimported(install):
    install("loud", "raise KeyboardInterrupt")
    turn_plugins_off()
    assert {listing.package for listing in list_components()} == {"dtcore"}


@pytest.fixture
def plugin_file(tmp_path):
    def write(source, encoding="utf-8"):
        (tmp_path / "my plugin.py").write_text("import attrs, dtcore\n" + source, encoding)
        return tmp_path / "my plugin.py"

    return write


DEFINITIONS = f"""
from dtcore_plugins.stopping.max_depth import MaxDepth
{criterion("mine")}
{criterion("_hidden")}
steep = mine(q=3)

@attrs.frozen
class Stump:
    "只有一层"
    @dtcore.hookimpl
    def dtcore_stop(self, nodes):
        return nodes.depth >= 1

usual = dtcore.C45
short = usual.replace(criterion=steep).add(Stump)

if __name__ == "__main__":
    raise SystemExit
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_file_offers_what_it_defines(plugin_file, encoding):
    assert load_plugin(plugin_file(DEFINITIONS, encoding)) == ["mine", "stump", "short"]
    assert resolve_recipe("short") == dtcore.C45.replace(criterion="mine(3)").add("stump")
    assert resolve_recipe("short").fit(LENSES, -1).depth == 1


def test_workers_are_sent_the_code_of_a_file(plugin_file):
    load_plugin(plugin_file(DEFINITIONS))
    sent = cloudpickle.dumps(resolve_recipe("short"))
    assert "只有一层".encode() in sent and b"and its end" in sent
    assert pickle.loads(sent).fit(LENSES, -1).depth == 1


def test_loading_again_replaces_and_a_failure_changes_nothing(plugin_file):
    load_plugin(plugin_file(criterion("old")))
    load_plugin(plugin_file(package("new") + criterion("unlisted")))
    with pytest.raises(dtcore.PluginError, match=r"both dtcore and .*my plugin\.py"):
        load_plugin(plugin_file(criterion("newer") + criterion("gain_ratio")))
    assert [listing.name for listing in list_components() if "my plugin" in listing.package] == ["new"]
    assert str(dtcore.component("gain_ratio")) == "gain_ratio"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n1 / 0", "failed at line 3: ZeroDivisionError"),
        ("def (", "SyntaxError.*line 2"),
        ("def gini(p): ...", "defines no component"),
        (MISSPELT.partition("def dtcore_components")[0], "Did you mean 'dtcore_stop'"),
    ],
)
def test_bad_file(plugin_file, source, message):
    with pytest.raises(dtcore.PluginError, match=message):
        load_plugin(plugin_file(source))


def test_lacking_file(tmp_path):
    with pytest.raises(dtcore.PluginError, match=r"Cannot read the plugin .*none\.py"):
        load_plugin(tmp_path / "none.py")

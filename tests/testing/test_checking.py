import os
import subprocess
import sys
import textwrap

import attrs
import numpy as np
import pytest
from hypothesis import settings

import dtcore
from dtcore.hooks.components import name_of, slot_of
from dtcore.recipes import SLOTS
from dtcore.testing import (
    LAWS,
    check_component,
    check_law,
    check_recipe,
    parametrize_with_laws,
    run_laws,
    scores,
)
from dtcore.testing.subject import Subject
from tests.testing import broken
from tests.testing.broken import BROKEN, gini_fall
from tests.testing.valid import VALID


@pytest.mark.compiled
@pytest.mark.parametrize(("law", "component", "options"), BROKEN, ids=[name_of(one) for _, one, _ in BROKEN])
def test_broken_component_is_caught_by_its_law(law, component, options):
    earlier = dict.fromkeys(list(LAWS)[list(LAWS).index(law) :], "only the earlier laws are tried here")
    check_component(component, waive=earlier, max_examples=2, **options)
    with pytest.raises(AssertionError, match=f"{name_of(component)} breaks the law {law}:") as failure:
        check_law(component, law, shrink=False, **options)
    assert "refused every example" not in str(failure.value)


@pytest.mark.compiled
@pytest.mark.parametrize(("component", "options"), VALID, ids=[name_of(one) for one, _ in VALID])
def test_valid_component_passes(component, options):
    check_component(component, max_examples=settings().max_examples // 10, **options)


@pytest.mark.parametrize("law", LAWS)
def test_each_law_holds_for_some_valid_component(law):
    built_in = [(one, {}) for one in ("gini", "subset", *dtcore.C45.components)]
    holder, options = next(
        (one, options)
        for one, options in (*built_in, *VALID)
        if LAWS[law].applies_to(Subject(dtcore.component(one), options.get("recipe")))
    )
    check_law(holder, law, max_examples=4, **options)


def test_every_law_and_slot_has_a_broken_component():
    assert {law for law, *_ in BROKEN} == set(LAWS)
    assert {slot_of(component) for _, component, _ in BROKEN} == set(SLOTS)


@pytest.mark.parametrize(
    ("component", "law", "smallest"),
    [
        (broken.naive_entropy, "finite", "counts = [[[1.0, 0.0], [0.0, 0.0]]]"),
        (broken.PlainMidpoint, "separates", "sample = dtcore.testing.Sample("),
    ],
)
def test_the_example_can_be_pasted(component, law, smallest):
    with pytest.raises(AssertionError) as first:
        check_law(component, law)
    code = textwrap.dedent(str(first.value).partition("The smallest example found:\n")[2])
    assert code.startswith(smallest)
    with pytest.raises(AssertionError, match=f"breaks the law {law}"):
        exec(code, vars(broken).copy())


@dtcore.criterion
def purity(counts):
    gained = counts.max(axis=2).sum(axis=1) - counts.sum(axis=1).max(axis=1)
    return gained / counts.sum(axis=(1, 2))


@parametrize_with_laws(purity, max_examples=10)
def test_parametriser(law):
    law()


def test_parametriser_has_a_case_for_each_law_and_skips_waived_ones():
    _, cases = parametrize_with_laws(purity, dtcore.ID3, waive={"finite": "why not"}).args
    by_id = {case.id: case for case in cases}
    assert {"purity-branch_order", "id3-row_order"} <= by_id.keys()
    assert "purity-concave" not in by_id
    assert by_id["purity-finite"].marks[0].kwargs == {"reason": "waived: why not"}


def test_waiver_needs_a_reason_and_a_real_law():
    for waive in ({"finite": " "}, ["finite"], {"finite": True}):
        with pytest.raises(dtcore.PluginError, match="only with a reason"):
            check_component(purity, waive=waive)
    with pytest.raises(dtcore.RecipeError, match="Did you mean 'finite'"):
        check_component(purity, waive={"finit": "a slip"})
    with pytest.raises(dtcore.RecipeError, match="Did you mean 'max_examples'"):
        check_component(purity, examples=3)


def test_component_may_carry_its_waivers():
    narrow = dtcore.criterion(
        lambda counts: gini_fall(counts[:, :2] + 1e-9) + 0.1 * (counts[:, 0].sum(axis=1) > 0),
        name="narrow",
        waivers={"branch_order": "the first branch is special"},
    )
    results = {result.law: str(result) for result in run_laws(narrow, max_examples=5)}
    assert results["branch_order"] == "waived  branch_order (the first branch is special)"
    assert results["finite"] == "passed  finite (5 examples)"


def test_deliberate_infinity_is_valid():
    @dtcore.criterion
    def picky(counts):
        return np.where(counts.sum(axis=(1, 2)) < 4, -np.inf, gini_fall(counts))

    check_law(picky, "finite")


def test_extra_columns_are_found_and_made_up():
    @dtcore.criterion(statistics=lambda extra: extra["group"] == 1)
    def reads_extra(counts, sums):
        return gini_fall(counts) - gini_fall(
            np.stack([sums[..., 0], counts.sum(axis=2) - sums[..., 0]], axis=2)
        )

    check_component(reads_extra, max_examples=4)
    assert scores(reads_extra, [[[4, 0, 4, 0], [0, 4, 0, 4]]]) == pytest.approx([-0.5])


def test_refusing_everything_is_no_pass():
    @attrs.frozen
    class Fussy:
        @dtcore.hookimpl
        def dtcore_start(self, context):
            if "age" not in context.dataset.table:
                raise dtcore.DataError("I need age.")

    with pytest.raises(AssertionError, match=r"refused every example.*I need age"):
        check_component(Fussy, max_examples=5)
    check_component(Fussy, columns=["age", "height"], max_examples=5)


def test_recipe_fails_through_a_member():
    with pytest.raises(AssertionError, match="the recipe breaks the law row_order") as failure:
        check_recipe(dtcore.ID3.add(broken.PeeksAtTheFirstRow), max_examples=15, shrink=False)
    assert "stopping=['min_gain', PeeksAtTheFirstRow()]" in str(failure.value)


def test_scores_of_hand_made_tables():
    assert scores("information_gain", [[[2, 1], [0, 2]], [[2, 2], [0, 1]]]) == pytest.approx(
        [0.420, 0.171], abs=5e-4
    )
    with pytest.raises(dtcore.DataError, match="candidate, branch, class"):
        scores("information_gain", [[2, 1], [0, 2]])


def test_the_laws_leave_no_files(tmp_path):
    (tmp_path / "mine.py").write_text("LIMIT = 12345")  # hypothesis caches the constants of local modules
    code = "import dtcore, mine; dtcore.testing.check_law('gini', 'finite')"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HYPOTHESIS")}
    subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]

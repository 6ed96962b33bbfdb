"""The laws of every component and recipe: what the builder promises its users, and a plugin could spoil."""

import copy
from collections.abc import Callable, Generator
from typing import Any

import attrs
import cloudpickle
import numpy as np
from hypothesis import strategies as st

from dtcore.arrays import Floats
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.components import class_of, has_hooks, name_of, parameters_of, text_of
from dtcore.hooks.context import Context
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.traits import Trait
from dtcore.recipes.text import parse_component
from dtcore.testing.laws.law import PIECEMEAL, Laws, close, require, require_same, samples, weighted_samples
from dtcore.testing.looking import unpruned
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Subject
from dtcore.tuning import Tuning

FIRST_LAWS, LAWS = Laws(), Laws()
"""Any law that compares two fits would also be broken by a fault against the first."""


@FIRST_LAWS.add(samples())
def fits(subject: Subject, sample: Sample) -> None:
    """Any small table gives a well-formed tree over its columns, unless it is refused at the start."""
    tree = subject.fit(sample)
    tree.validate()
    kept = [name for name in sample.X if name not in tree.left_out]
    require([column.name for column in tree.columns] == kept, "The tree has other columns.")


@FIRST_LAWS.add(samples())
def repeatable(subject: Subject, sample: Sample) -> None:
    """The same data and seed give the same tree. Take randomness from `nodes.seed` or `context.seed`."""
    require_same(subject.fit(sample), subject.fit(sample), "when fitted again")


@attrs.frozen
class _Rescoring:
    """Scores each sweep again as tables."""

    traits = ("sweeps", "concave")

    pairs: list[tuple[Any, Floats]] = attrs.field(init=False, factory=list, eq=False)

    @hookimpl(wrapper=True)
    def dtcore_score(self, candidates: Candidates, context: Context) -> Generator[None, Any, Any]:
        return self._compare((yield), candidates, context.score)

    @hookimpl(wrapper=True)
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Generator[None, Any, Any]:
        return self._compare((yield), candidates, lambda tests: context.score(tests, with_missing=True))

    def _compare(self, answer: Any, candidates: Candidates, score: Callable[[Candidates], Floats]) -> Any:
        if candidates.sweep is not None:
            self.pairs.append((copy.copy(answer), score(candidates.replace(candidates.statistics))))
        return answer


@LAWS.add(samples(), trait=Trait.SWEEPS)
def sweeps(subject: Subject, sample: Sample) -> None:
    """Cuts get the same scores as a sweep and as tables."""
    spy = _Rescoring()
    for tuning in (Tuning(), Tuning(few_values=0)):  # columns that are counted, then sorted
        subject.fit(sample, lambda host: unpruned(host).add(spy), tuning=tuning)
    for swept, tabled in spy.pairs:
        allowed = np.isfinite(tabled)
        require(close(swept[allowed], tabled[allowed]), f"A sweep scores {swept}, and its tables {tabled}.")


@LAWS.add(samples(), trait=Trait.CONCAVE)
def shortcuts(subject: Subject, sample: Sample) -> None:
    """Skipping the cuts that `concave` rules out changes nothing."""
    # Cuts are skipped only in sorted columns, and a small table's would be counted instead.
    full, quick = (
        subject.fit(sample, unpruned, tuning=Tuning(few_values=0, shortcuts=on)) for on in (False, True)
    )
    require_same(full, quick, "with shortcuts")


def _padded_samples(subject: Subject) -> st.SearchStrategy[Sample]:
    """Half of them have several categorical columns, whose tables are padded to one width."""
    return samples()(subject) | samples(kinds=["categorical"], columns=subject.columns or (3, 4))(subject)


@LAWS.add(_padded_samples)
def batching(subject: Subject, sample: Sample) -> None:
    """An answer about one node or candidate does not depend on the others in its batch."""
    require_same(subject.fit(sample), subject.fit(sample, tuning=PIECEMEAL), "in smaller batches")


@LAWS.add(samples())
def row_order(subject: Subject, sample: Sample) -> None:
    """The order of the rows changes nothing."""
    require_same(
        subject.fit(sample), subject.fit(sample.take(range(len(sample.y))[::-1])), "with the rows reversed"
    )


@LAWS.add(weighted_samples)
def weights_repeat(subject: Subject, sample: Sample) -> None:
    """A whole weight equals repeating the row."""
    require_same(subject.fit(sample), subject.fit(sample.repeated()), "with rows repeated")


@LAWS.add(lambda _: st.none())
def portable(subject: Subject, _: None) -> None:
    """It is a frozen attrs class that can be copied, sent to a worker, and read back from its text."""
    for member in subject.members:
        require(_is_frozen(member), f"{name_of(member)} is not frozen. Put @attrs.frozen on its class.")
        text = text_of(member)
        cloudpickle.dumps(copy.deepcopy(member))
        again = parse_component(text, {name_of(cls): cls for cls in _classes_in(member)}.__getitem__)
        require(text_of(again) == text, f"{text} reads back as {text_of(again)}.")


def _is_frozen(member: Any) -> bool:
    try:
        copy.copy(member).probe = None
    except AttributeError as error:
        return isinstance(error, attrs.exceptions.FrozenError)
    return False


def _classes_in(value: Any) -> list[type]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [cls for item in value for cls in _classes_in(item)]
    return [class_of(value), *_classes_in(parameters_of(value))] if has_hooks(type(value)) else []

"""Run the laws: all at once, one by one, or as pytest tests."""

import contextlib
import functools
import random
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

import attrs
import hypothesis
import numpy as np
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.errors import Flaky, NoSuchExample

from dtcore.errors import DtcoreError, PluginError, RecipeError, suggest
from dtcore.hooks.components import text_of
from dtcore.recipes import SLOTS, Recipe, component, resolve_recipe
from dtcore.testing.laws import LAWS
from dtcore.testing.laws.law import Broken, Law
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Refused, Subject


class Options(TypedDict, total=False):
    """What every check takes."""

    waive: Mapping[str, str]
    """The reason for each law that is not to be tried, besides a component's own `waivers`."""
    recipe: Recipe | str
    """The recipe in which to try a component."""
    columns: Sequence[str]
    """The names of the columns, if the component mentions any."""
    extra: Mapping[str, Sequence[Any]]
    """The values of each extra column that it reads; by default 0 and 1."""
    targets: Sequence[float]
    """The values of a regression target, if it takes only some."""
    max_examples: int
    """For each law; 100 by default."""
    seed: int
    shrink: bool
    """Whether to make a failing example as small as it can be, which takes a few seconds. True by default."""


@attrs.frozen
class LawResult:
    """How one law fared."""

    law: str
    status: Literal["passed", "failed", "waived"]
    detail: str
    """The number of examples, the reason for the waiver, or the report of the failure."""
    example: Any = attrs.field(default=None, eq=False)
    """The smallest that broke it."""

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    def __str__(self) -> str:
        if self.failed:
            return f"FAILED  {self.law}\n{textwrap.indent(self.detail, '  ')}"
        return f"{self.status}  {self.law} ({self.detail})"


def check_component(given: Any, /, **options: Unpack[Options]) -> None:
    """Raise an AssertionError at the first law that a component breaks, with a smallest example."""
    __tracebackhide__ = True
    for result in run_laws(component(given), **options):
        _raise_if_failed(result)


def check_recipe(given: Any, /, **options: Unpack[Options]) -> None:
    """The same for a recipe, its name or its file, by the laws of whole fits."""
    __tracebackhide__ = True
    for result in run_laws(resolve_recipe(given), **options):
        _raise_if_failed(result)


def run_laws(given: Any, /, **options: Unpack[Options]) -> Iterator[LawResult]:
    """The result of each law that applies to a component or a recipe, as it finishes."""
    trial = _Trial(given, options)
    return map(trial.run, trial.laws)


def check_law(given: Any, law: str, example: Any = None, /, **options: Unpack[Options]) -> None:
    """Try one law on one example, as a failure's report spells it out, or else search for one."""
    __tracebackhide__ = True
    trial = _Trial(given, options)
    if _find_law(law) not in trial.laws:
        raise RecipeError(f"The law {law} does not apply to {trial.subject.name}.")
    if example is None:
        _raise_if_failed(trial.run(LAWS[law]))
        return
    example = example if isinstance(example, Sample) else np.array(example, np.float64)
    if fault := trial.fault(LAWS[law], example):
        raise AssertionError(trial.report(LAWS[law], example, fault)) from fault


def parametrize_with_laws(*subjects: Any, **options: Unpack[Options]) -> Any:
    """A pytest mark that gives a test the argument `law`, to call, for each law of each subject."""
    import pytest

    def case(trial: _Trial, law: Law) -> Any:
        reason = trial.waivers.get(law.name)
        marks = [pytest.mark.skip(reason=f"waived: {reason}")] if reason else []
        check: Callable[[], None] = functools.partial(check_law, trial.subject.item, law.name, **options)
        return pytest.param(check, id=f"{trial.subject.name}-{law.name}", marks=marks)

    trials = [_Trial(subject, options) for subject in subjects]
    return pytest.mark.parametrize("law", [case(trial, law) for trial in trials for law in trial.laws])


def _raise_if_failed(result: LawResult) -> None:
    __tracebackhide__ = True
    if result.failed:
        raise AssertionError(result.detail)


def _find_law(name: str) -> Law:
    if name not in LAWS:
        raise RecipeError(f"There is no law {name!r}. {suggest(name, LAWS)}")
    return LAWS[name]


@contextlib.contextmanager
def _leaving_no_files() -> Iterator[None]:
    """Even without a database, hypothesis keeps caches, by default in the working directory."""
    home: Any = storage_directory(intent_to_write=False)
    with tempfile.TemporaryDirectory(prefix="dtcore-") as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(getattr(home, "path", home))  # older versions give the path itself


class _Trial:
    def __init__(self, given: Any, options: Options) -> None:
        for key in options.keys() - Options.__annotations__.keys():
            raise RecipeError(f"A check has no option {key!r}. {suggest(key, Options.__annotations__)}")
        host = resolve_recipe(options["recipe"]) if "recipe" in options else None
        item = given if isinstance(given, Recipe) else component(given)
        self.subject = Subject(
            item, host, options.get("extra"), options.get("columns"), options.get("targets")
        )
        self.options = options
        self.subject.host.check()
        self.laws = [law for law in LAWS.values() if law.applies_to(self.subject)]
        self.waivers: dict[str, str] = {}
        for waivers in (
            *(getattr(member, "waivers", {}) for member in self.subject.members),
            options.get("waive", {}),
        ):
            reasons = waivers.values() if isinstance(waivers, Mapping) else [None]
            if not all(isinstance(reason, str) and reason.strip() for reason in reasons):
                raise PluginError(
                    "A law can be waived only with a reason: {'its_name': 'why it does not hold'}."
                )
            self.waivers |= {_find_law(name).name: reason for name, reason in waivers.items()}

    def fault(self, law: Law, example: Any) -> Exception | None:
        """What goes wrong on one example. An error of any kind breaks the law in hand."""
        try:
            with np.errstate(all="ignore"):
                law.check(self.subject, example)
        except Refused:
            raise
        except Exception as error:
            return error
        return None

    def run(self, law: Law) -> LawResult:
        if law.name in self.waivers:
            return LawResult(law.name, "waived", self.waivers[law.name])
        faults: list[tuple[Any, Exception]] = []
        refusals: list[tuple[Any, Exception]] = []
        n_tried = 0

        def breaks(example: Any) -> bool:
            nonlocal n_tried
            try:
                fault = self.fault(law, example)
            except Refused as refusal:
                refusals.append(
                    (example, Broken(f"It refused every example, so nothing was shown: {refusal}"))
                )
                return False
            n_tried += 1
            faults.extend([(example, fault)] if fault else [])
            return fault is not None

        settings = hypothesis.settings(
            max_examples=self.options.get("max_examples", 100),
            database=None,
            deadline=None,
            derandomize=False,
            verbosity=hypothesis.Verbosity.quiet,
            phases=[hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * self.options.get("shrink", True)],
        )
        # Flaky means that a fault did not recur, as with a component that keeps state. It still happened.
        with _leaving_no_files(), contextlib.suppress(NoSuchExample, Flaky):
            seeded = random.Random(self.options.get("seed", 0))
            hypothesis.find(law.examples(self.subject), breaks, settings=settings, random=seeded)
        if faults and isinstance(faults[-1][0], Sample) and not self.subject.columns:
            for name in list(faults[-1][0].X):  # hypothesis seldom manages to drop a column from every row
                if len(faults[-1][0].X) > 1:
                    breaks(faults[-1][0].without(name))
        if n_tried and not faults:
            return LawResult(law.name, "passed", f"{n_tried} example{'s' * (n_tried > 1)}")
        example, fault = faults[-1] if faults else refusals[0]
        return LawResult(law.name, "failed", self.report(law, example, fault), example)

    def report(self, law: Law, example: Any, fault: Exception) -> str:
        subject = self.subject
        said = str(fault) if isinstance(fault, Broken | DtcoreError) else f"{type(fault).__name__}: {fault}"
        lines = [f"{subject.name} breaks the law {law.name}: {law.summary}", said]
        if (
            len(subject.hosts) > 1
            and isinstance(example, Sample)
            and subject.host_for(example) is not subject.host
        ):
            lines.append(
                "This is a regression. If it is for classes alone, declare the trait 'classification'."
            )
        if example is not None:
            is_sample = isinstance(example, Sample)
            name, code = ("sample", repr(example)) if is_sample else ("counts", repr(example.tolist()))
            given = "".join(
                f", {key}={self.options.get(key)!r}"
                for key in ("columns", "extra", "targets")
                if key in self.options
            )
            given += f", recipe={_code_of(subject.recipe)}" if subject.recipe else ""
            lines += [
                "The smallest example found:",
                f"    {name} = {'dtcore.testing.' * is_sample}{code}",
                f"    dtcore.testing.check_law({_code_of(subject.item)}, {law.name!r}, {name}{given})",
            ]
        return "\n".join(lines)


def _code_of(item: Any) -> str:
    """Its text, if the registry reads that as the same thing."""
    if isinstance(item, Recipe):
        slots = ", ".join(f"{slot}={_code_of(getattr(item, slot))}" for slot in SLOTS)
        return f"dtcore.Recipe({slots})"
    if isinstance(item, tuple):
        return f"[{', '.join(map(_code_of, item))}]"
    with contextlib.suppress(DtcoreError):
        if component(text_of(item)) == item:
            return repr(text_of(item))
    return repr(item)

"""`@criterion` and `@impurity`: a plain NumPy function becomes a component."""

from __future__ import annotations

import copy
import importlib
import sys
import uuid
import weakref
from collections.abc import Callable, Collection, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypedDict, Unpack, overload

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.authoring import arguments
from dtcore.authoring.arguments import Request, read_request
from dtcore.authoring.falls import Cells, lay_out
from dtcore.errors import PluginError, suggest
from dtcore.hooks.components import Component, check_name, parameters_of
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.traits import Trait, traits_of

if TYPE_CHECKING:
    from dtcore.hooks.candidates import Candidates
    from dtcore.hooks.context import Context
    from dtcore.hooks.nodes import Nodes, Rows

Function = Callable[..., Any]

SQUARES_ROUNDING = 1e-13
"""This part of a node's sum of squares is what rounding may leave in a branch whose targets are all equal."""


class Options(TypedDict, total=False):
    """What the decorators take."""

    traits: Collection[str]
    """Names of `Trait`s."""
    statistics: Function
    """Gives `[row, statistic]` to add up into `sums`, from any of `y`, `extra` and `rows`."""
    name: str
    """In place of the function's."""
    waivers: Mapping[str, str]
    """The laws of `dtcore.testing` that it breaks on purpose, each with the reason."""


class _Definition(NamedTuple):
    """All that it takes to make the same class in another process."""

    base: type[FunctionCriterion]
    function: Function
    options: Options
    token: str


_CLASSES: weakref.WeakValueDictionary[str, type[FunctionCriterion]] = weakref.WeakValueDictionary()
_Field = type(attrs.field())


class FunctionCriterion(Component):
    """A criterion made from a function, whose keyword-only parameters are its own."""

    name: ClassVar[str]
    traits: ClassVar[tuple[str, ...]]
    _offered: ClassVar[Collection[str]] = arguments.FOR_CRITERIA
    _definition: ClassVar[_Definition]
    _score: ClassVar[Request]

    def __call__(self, *given: Any, **named: Any) -> Any:
        """The plain function. Given only parameters, as in component text, it is `replace`."""
        own = parameters_of(self)
        if not given and named.keys().isdisjoint(self._score.wanted):
            return self.replace(**named)
        return self._score.function(*given, **{key: own[key] for key in self._score.defaults} | named)

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Any:
        given = [arguments.FOR_CRITERIA[name](candidates, context) for name in self._score.wanted]
        return self._score.call(self, given)

    def __deepcopy__(self, memo: dict[int, Any]) -> FunctionCriterion:
        return type(self)(**copy.deepcopy(parameters_of(self), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        module, name = self.__module__, type(self).__qualname__
        if module != "__main__" and type(getattr(sys.modules.get(module), name, None)) is type(self):
            return _imported, (module, name, parameters_of(self))
        import cloudpickle

        return _unpickled, (self._definition.token, cloudpickle.dumps(self._definition), parameters_of(self))


class FunctionImpurity(FunctionCriterion):
    """A criterion whose score is the fall in a function of each branch."""

    _offered = arguments.FOR_IMPURITIES

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        wanted, (_, n_branches, n_classes) = self._score.wanted, candidates.counts.shape
        as_shares = {"counts", "sums", "weight"}.isdisjoint(wanted)
        cells = lay_out(candidates, as_shares, arguments.OF_EACH_CANDIDATE.keys().isdisjoint(wanted))
        counts, sums = cells.statistics[:, :n_classes], cells.statistics[:, candidates.nodes.own_sums]

        def argument(name: str) -> Any:
            if name in arguments.OF_FIT:
                return arguments.OF_FIT[name](candidates, context)
            if name in arguments.OF_EACH_CANDIDATE:
                return np.concatenate(
                    [arguments.OF_EACH_CANDIDATE[name](candidates, context)] * (n_branches + 1)
                )
            if name == "weight":
                return counts.sum(axis=1)
            own = counts if name in ("p", "counts") else sums
            if name in ("p", "means") and not as_shares:
                own = own / counts.sum(axis=1, keepdims=True)
            if name == "means" and not self._definition.options.get("statistics"):
                return _without_false_variance(own, cells, candidates)
            return own

        impurities = np.asarray(self._score.call(self, [argument(name) for name in wanted]))
        if impurities.shape != cells.weight.shape or impurities.dtype.kind not in "fiub":
            raise PluginError(
                f"The impurity {self.name} must give one number for each of {len(cells.weight)} branches, "
                f"and gave {impurities.dtype} of shape {impurities.shape}. Sum over classes with axis=-1."
            )
        return cells.falls(np.ascontiguousarray(impurities, np.float64))


class _WithStatistics:
    _statistics: ClassVar[Request]

    @hookimpl
    def dtcore_statistics(self, rows: Rows, context: Context) -> Any:
        given = [arguments.FOR_STATISTICS[name](rows, context) for name in self._statistics.wanted]
        return self._statistics.call(self, given)


class _InItsOwnUnits:
    """For an impurity of the default statistics. Its scores need not be in the units of a variance."""

    _score: ClassVar[Request]

    @hookimpl
    def dtcore_scale(self, nodes: Nodes, context: Context) -> Floats:
        """Twice its fall when the variance halves, which for the variance is the variance."""
        variance, weight = nodes.variance, np.tile(nodes.weight, 2)
        means = np.stack([np.zeros(len(weight)), np.concatenate([variance, variance / 2])]).T
        given = {"means": means, "sums": means * weight[:, None], "weight": weight, "counts": weight[:, None]}
        given |= {name: read(nodes, context) for name, read in arguments.OF_FIT.items()}
        if not given.keys() >= set(self._score.wanted):
            return variance
        with np.errstate(all="ignore"):
            impurities = np.asarray(self._score.call(self, [given[name] for name in self._score.wanted]))
            if impurities.shape != weight.shape or impurities.dtype.kind != "f":
                return variance  # scoring will name any fault
            scale = 2 * np.abs(impurities[: len(variance)] - impurities[len(variance) :])
        return np.where(np.isfinite(scale) & (scale > 0), scale, variance)


def _deviations(rows: Rows) -> Floats:
    """Centred on the node, so that a large mean does not drown a small variance."""
    deviation = rows.y - rows.spread(rows.nodes.mean)
    return np.stack([deviation, deviation**2]).T


def _without_false_variance(means: Floats, cells: Cells, candidates: Candidates) -> Floats:
    """The means of `_deviations`, such that equal targets have a variance of exactly 0.

    A root or a logarithm would magnify the rounding, until the order of the rows chose between equal tests.
    """
    noise = SQUARES_ROUNDING * (candidates.nodes.weight * candidates.nodes.variance)[candidates.node]
    noise = np.concatenate([noise] * candidates.counts.shape[1] + [noise[cells.starts[:-1]]])
    mean, square = means.T
    least = mean**2
    is_pure = square - least <= noise / np.where(cells.weight > 0, cells.weight, np.inf)
    return np.stack([mean, np.where(is_pure, least, square)]).T


def _define(definition: _Definition) -> type[FunctionCriterion]:
    base, function, options, token = definition
    if not callable(function):
        raise PluginError(f"A function was expected, not {function!r}. Give options by name, as traits=....")
    name = check_name(options.get("name") or getattr(function, "__name__", repr(function)))
    score = read_request(function, base._offered, name)
    traits = tuple(sorted(map(str, traits_of(SimpleNamespace(**options)))))
    if Trait.SWEEPS in traits:
        raise PluginError(f"{name} cannot declare 'sweeps', which is for a class that reads no tables.")
    body: dict[str, Any] = {"name": name, "traits": traits, "waivers": options.get("waivers", {})}
    body |= {"_definition": definition, "_score": score}
    body |= {"__doc__": function.__doc__, "__wrapped__": staticmethod(function)}
    bases: tuple[type, ...] = (base,)
    defaults = score.defaults
    statistics = options.get("statistics") or (_deviations if Trait.REGRESSION in traits else None)
    if statistics:
        body["_statistics"] = request = read_request(
            statistics, arguments.FOR_STATISTICS, f"{name}'s statistics"
        )
        bases, defaults = (base, _WithStatistics), request.defaults | defaults
        bases += (_InItsOwnUnits,) * (base is FunctionImpurity and statistics is _deviations)
    elif needed := {"sums", "means", "missing_sums"}.intersection(score.wanted):
        raise PluginError(
            f"{name} asks for {min(needed)!r}, so it needs statistics=... or the trait 'regression'."
        )
    for key in defaults:
        if key in ("name", "traits", "waivers", "slot", "replace", "self") or key.startswith(
            ("_", "dtcore_")
        ):
            raise PluginError(f"{name} cannot have a parameter called {key!r}. Rename it.")
    fields = {
        key: default if isinstance(default, _Field) else attrs.field(default=default, eq=_comparable)
        for key, default in defaults.items()
    }
    made = attrs.make_class(name, fields, bases, class_body=body, frozen=True, order=False)
    made.__module__, made.__qualname__ = function.__module__, getattr(function, "__qualname__", name)
    _CLASSES[token] = made
    return made


def _comparable(value: Any) -> Any:
    """A stand-in that has a hash, and whose == gives one answer."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return frozenset(map(_comparable, value.items()))
    return tuple(map(_comparable, value)) if isinstance(value, list | tuple) else value


def _imported(module: str, name: str, parameters: dict[str, Any]) -> Any:
    return type(getattr(importlib.import_module(module), name))(**parameters)


def _unpickled(token: str, definition: bytes, parameters: dict[str, Any]) -> Any:
    import pickle

    return (_CLASSES.get(token) or _define(pickle.loads(definition)))(**parameters)


def _decorate(base: type[FunctionCriterion], function: Function | None, options: Options) -> Any:
    for key in options.keys() - Options.__annotations__.keys():
        raise PluginError(f"The decorator has no option {key!r}. {suggest(key, Options.__annotations__)}")
    if function is None:
        return lambda later: _decorate(base, later, options)
    return _define(_Definition(base, function, options, uuid.uuid4().hex))()


@overload
def criterion(function: Function, /, **options: Unpack[Options]) -> FunctionCriterion: ...
@overload
def criterion(**options: Unpack[Options]) -> Callable[[Function], FunctionCriterion]: ...
def criterion(function: Function | None = None, /, **options: Unpack[Options]) -> Any:
    """Make a criterion of a function that gives a score for each candidate: higher is better, 0 is useless.

    It names what it needs: `counts[candidate, branch, class]`, `sums`, `missing`, `missing_sums`, `column`,
    `column_name`, `depth`, `root`, `n_classes`, `candidates`, `context`. Its keyword-only parameters become
    the component's. The options are `traits`, `statistics`, `name` and `waivers`.
    """
    return _decorate(FunctionCriterion, function, options)


@overload
def impurity(function: Function, /, **options: Unpack[Options]) -> FunctionCriterion: ...
@overload
def impurity(**options: Unpack[Options]) -> Callable[[Function], FunctionCriterion]: ...
def impurity(function: Function | None = None, /, **options: Unpack[Options]) -> Any:
    """Make a criterion of a function that gives the impurity of each branch. The score is its fall.

    It names `p[..., class]`, which sums to 1, or `counts`, and never sees an empty branch. It may also name
    `weight`, `sums`, `means` and most of what `criterion` offers, and has the same options.
    """
    return _decorate(FunctionImpurity, function, options)

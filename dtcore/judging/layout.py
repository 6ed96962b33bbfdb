"""A report as paragraphs and tables, which are then written as text or as HTML."""

import html
import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dtcore.comparing.aligned import aligned
from dtcore.data.phrases import count_text, first_few
from dtcore.errors import ExportError
from dtcore.export import wording
from dtcore.export.wording import percent_text, rounded_text, value_text
from dtcore.judging.intervals import LEVEL
from dtcore.judging.rules import rule_texts
from dtcore.judging.scores import ClassScores, Figures, Scores
from dtcore.tree import Model, Tree

if TYPE_CHECKING:
    from dtcore.judging.report import Report

MAX_LEAVES = 40
"""About what a screen holds."""

_HEADINGS = {"auc": "AUC", "log_loss": "log loss", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}


class Grid(NamedTuple):
    """A table whose first row is its heading."""

    rows: list[list[str]]
    left: tuple[int, ...] = (0,)
    """The columns that hold words."""


Block = str | Grid


def as_text(parts: Sequence[Block]) -> str:
    return "\n".join(part if isinstance(part, str) else aligned(part.rows, left=part.left) for part in parts)


def as_html(parts: Sequence[Block]) -> str:
    # Jupyter would set the text between two dollar signs as a formula, but for these classes.
    written = (
        f"<p>{html.escape(part)}</p>" if isinstance(part, str) else _table(part) for part in parts if part
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(written)}</div>'


def _table(grid: Grid) -> str:
    def row(cells: list[str], tag: str) -> str:
        styles = ("text-align:left" if at in grid.left else "white-space:nowrap" for at in range(len(cells)))
        pairs = zip(styles, map(html.escape, cells), strict=True)
        return f"""<tr>{"".join(f'<{tag} style="{style}">{cell}</{tag}>' for style, cell in pairs)}</tr>"""

    body = "".join(row(cells, "td") for cells in grid.rows[1:])
    return f'<table style="text-align:right"><thead>{row(grid.rows[0], "th")}</thead><tbody>{body}</tbody></table>'


def amount_text(weight: float) -> str:
    """A number of rows, or their weight."""
    return f"{weight:,.2f}".removesuffix(".00") if weight >= 0.1 or not weight else f"{weight:.2g}"


def figure_text(key: str, value: float) -> str:
    if math.isnan(value):
        return "-"
    if key == "error":
        return percent_text(value)
    return f"{value:z.4f}" if key in ("auc", "log_loss", "r2") else rounded_text(value, 5)


def figures_grid(by_model: Mapping[str, Figures]) -> Grid:
    """A line for each model, and with several targets for each of those."""
    lines: dict[tuple[str, str], Figures] = {}
    for key in next(iter(by_model.values())):
        figure, _, target = key.partition("(")
        for name, figures in by_model.items():
            lines.setdefault((target and f"{value_text(target[:-1])}: ", name), {})[figure] = figures[key]
    heading = ["", *(_HEADINGS.get(key, key) for key in next(iter(lines.values())))]
    body = [["".join(name), *map(figure_text, own, own.values())] for name, own in lines.items()]
    return Grid([heading, *body])


def caveats(model: Model, scores: Scores | None) -> list[str]:
    """What would otherwise make the log loss hard to understand."""
    said = []
    if isinstance(scores, ClassScores):
        if scores.ruled_out:
            share = percent_text(scores.ruled_out / scores.weight)
            said.append(
                f"{share} of the rows are of a class that was given a probability of 0. Each has a log loss of 36."
            )
        if model.class_weights is not None and np.ptp(model.class_weights):
            said.append(
                "Class weights have moved the probabilities away from the rates, which raises the log loss."
            )
    return said


def blocks(report: "Report", max_leaves: int | None) -> list[Block]:
    if max_leaves is not None and not (isinstance(max_leaves, numbers.Integral) and max_leaves >= 1):
        raise ExportError(f"max_leaves is a whole number of at least 1, or None, not {max_leaves!r}.")
    model, sums = report.model, report.sums
    parts: list[Block] = [_headline(report)]
    if sums.scores is None:
        parts.append(
            "The target is a plugin's own, whose loss a tree does not hold. dtcore fit --test gives its loss."
        )
    else:
        parts.append(figures_grid({model.kind: report.figures, "baseline": report.baseline}))
    if isinstance(sums.scores, ClassScores) and (
        new := [c for c in sums.scores.by_class() if c not in sums.scores.rankings]
    ):
        parts.append(f"Classes that training lacked count as errors: {first_few(map(value_text, new))}.")
    parts += caveats(model, sums.scores)
    return [*parts, "", *_leaves(report, model, max_leaves)] if isinstance(model, Tree) else parts


def _headline(report: "Report") -> str:
    sums, scores = report.sums, report.sums.scores
    text = f"{value_text(report.model.target.name)}: {count_text(sums.n_rows, 'row')}"
    if scores is not None and not math.isclose(scores.weight, sums.n_rows):
        text += f" that weigh {amount_text(scores.weight)}"
    if isinstance(scores, ClassScores) and report.positive is not None:
        rate = scores.by_class().get(report.positive, 0.0) / scores.weight
        text += f", {percent_text(rate)} {value_text(report.positive)}"
    if sums.n_left_out:
        text += f". Left out {count_text(sums.n_left_out, 'row')} with no target or no weight"
    return text + "."


def _leaves(report: "Report", tree: Tree, max_leaves: int | None) -> list[Block]:
    lines, notes = report._lines, []
    nodes, first = np.unique(lines["node"], return_index=True)
    if max_leaves is not None and len(nodes) > max_leaves:
        largest = np.argsort(-lines["weight"][first], kind="stable")[:max_leaves]
        held = percent_text(lines["share"][first[largest]].sum())
        notes.append(
            f"These {max_leaves:,} of the {len(nodes):,} leaves hold {held} of the rows. "
            "to_rows() and the CSV have them all."
        )
        shown = np.isin(lines["node"], nodes[largest])
        lines = {name: values[shown] for name, values in lines.items()}

    def column(name: str, text: Callable[[Any], str]) -> list[str]:
        return ["-" if cell != cell else text(cell) for cell in lines[name].tolist()]

    columns = {"node": column("node", str), "rows": column("rows", amount_text)}
    columns |= {
        "share": column("share", percent_text),
        "training share": column("training_share", percent_text),
    }
    if "drifted" in lines:
        columns |= _rate_columns(report, tree, lines)
        if lines["drifted"].any():
            word = "rate" if tree.classes else "mean"
            notes.insert(0, f"* The training {word} lies outside the interval.")
    columns["rule"] = rule_texts(tree, lines["node"], full=False)
    if (stability := report.stability) is not None and len(nodes) > 1:
        notes.append(
            f"Population stability index of the shares: {stability.index:.3f}. "
            f"Chance alone gives about {stability.by_chance:.3f}."
        )
    left = tuple(at for at, name in enumerate(columns) if name in ("class", "target", "rule"))
    return [Grid([list(columns), *map(list, zip(*columns.values(), strict=True))], left), *notes]


def _rate_columns(report: "Report", tree: Tree, lines: Mapping[str, Any]) -> dict[str, list[str]]:
    of, word = ("class", "rate") if tree.classes else ("target", "mean")
    subjects, columns = lines[of].tolist(), {}

    def column(name: str) -> list[str]:
        pairs = zip(lines[name].tolist(), subjects, strict=True)
        return ["-" if cell != cell else _rate_text(tree, cell, subject) for cell, subject in pairs]

    if report.positive is None and len(tree.output_names) > 1:
        columns[of] = list(map(value_text, subjects))
    columns[word if report.positive is None else f"rate of {value_text(report.positive)}"] = column(word)
    bounds = zip(column("low"), column("high"), strict=True)
    columns[f"{LEVEL:.0%} interval"] = ["-" if low == "-" else f"{low} to {high}" for low, high in bounds]
    marks = np.where(lines["drifted"], " *", "  ").tolist()
    columns[f"training {word}"] = [
        text + mark for text, mark in zip(column(f"training_{word}"), marks, strict=True)
    ]
    if not np.isnan(lines["lift"]).all():
        columns["lift"] = ["-" if lift != lift else f"{lift:.2f}" for lift in lines["lift"].tolist()]
    return columns


def _rate_text(tree: Tree, rate: float, subject: Any) -> str:
    """A mean is given to about a thousandth of its target's spread, however far that lies from 0."""
    if tree.classes:
        return percent_text(rate)
    spread = math.sqrt(tree.structure.moments[0, 2 * tree.output_names.index(subject) + 1])
    if not spread or not 1e-6 < spread < 1e12:
        return rounded_text(rate, wording.DIGITS)
    return f"{rate:z.{max(2 - math.floor(math.log10(spread)), 0)}f}"

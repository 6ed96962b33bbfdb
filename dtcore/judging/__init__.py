"""How well a model does on rows whose target is known, beside a baseline and leaf by leaf."""

from dtcore.judging.report import Report, report

__all__ = ["Report", "report"]

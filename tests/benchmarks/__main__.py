"""Prints the tables of docs/speed.md. Run it while nothing else runs: `tox -e bench -- [SECTION...]`."""

import sys

from tests.benchmarks import attribution, fits, quality, scaling

SECTIONS = {
    section.__name__: section
    for section in (
        *(fits.c45, fits.auto, fits.chart, fits.cart, fits.numpy_criterion, fits.parts, fits.interfaces),
        *(scaling.threads, scaling.predict, scaling.start, scaling.awkward, scaling.huge),
        *(quality.scoring, quality.accuracy, quality.numbers),
        attribution.contributions,
    )
}

if unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"There is no section {unknown.pop()!r}. Choose from: {', '.join(SECTIONS)}.")
for name in sys.argv[1:] or SECTIONS:
    SECTIONS[name]()

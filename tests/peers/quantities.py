"""The public sets with a number to predict."""

import dtcore

REGRESSION = ("abalone.arff", "auto-mpg.arff", "cal-housing.arff.gz", "servo.arff")
QUANTITIES = (
    *("computers.csv", "cps1988.csv.gz", "diamonds.csv.gz"),
    *("hitters.csv", "houseprices.csv", "nmes1988.csv"),
)
FILES = [*(f"regression/{name}" for name in REGRESSION), *(f"quantities/{name}" for name in QUANTITIES)]


def read(reference, file):
    """The table, and the name of its target."""
    table = dtcore.read_table(reference / "data" / file)
    return table, table.names[-1]

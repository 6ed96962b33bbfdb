"""docs/catalogue.md lists every built-in part, with its parameters and their defaults."""

import re
from pathlib import Path

import dtcore
from dtcore.recipes import list_components

PAGE = (Path(__file__).parents[2] / "docs/catalogue.md").read_text("utf-8")


def test_every_part_has_a_row():
    built_in = [part for part in list_components() if part.package == "dtcore"]
    expected = {f"{part.name}({part.parameters})" if part.parameters else part.name for part in built_in}
    tables = PAGE[PAGE.index("## Criteria") : PAGE.index("## What is refused")]
    assert set(re.findall(r"^\| `([^`]+)` \|", tables, re.MULTILINE)) == expected


def test_the_table_of_recipes_gives_the_recipes():
    table = PAGE[PAGE.index("| Slot |") :].split("\n\n")[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table)
    for column, name in list(enumerate(header))[1:]:
        slots = {row[0]: row[column].replace("`", "") or [] for row in rows}
        assert dtcore.Recipe(**slots) == getattr(dtcore, name.strip("`"))

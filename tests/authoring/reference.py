"""The parts of the docs that come from the source. Refresh them: python -m tests.authoring.reference"""

import inspect
import re
import textwrap
from pathlib import Path

from dtcore.hooks import spec
from dtcore.hooks.components import HOOKS, SLOT_HOOKS
from dtcore.testing import LAWS

DOCS = Path(__file__).parents[2] / "docs"


def hook_section(name):
    hook = getattr(spec, name)
    returned = hook.__annotations__["return"]
    counts = "A notice" if returned == "None" else "Every answer counts"
    counts = "The first answer counts" if hook.dtcore_spec["firstresult"] else counts
    slot = "".join(f" It puts a component in `{slot}`." for slot, own in SLOT_HOOKS.items() if name in own)
    paragraphs = [*inspect.getdoc(hook).split("\n\n"), f"{counts}.{slot}"]
    text = textwrap.fill(" ".join(" ".join(paragraphs).split()), 120, break_on_hyphens=False)
    arguments = ", ".join(f"{argument}: {hook.__annotations__[argument]}" for argument in HOOKS[name])
    return f"### {name}\n\n`{name}({arguments}) -> {returned}`\n\n{text}\n"


def law_row(law):
    scope = ", ".join(law.slots) or "all"
    return f"| `{law.name}` | {scope}{f', if `{law.trait}`' if law.trait else ''} | {law.summary} |\n"


def refreshed(page):
    parts = {
        "hooks": "\n".join(map(hook_section, HOOKS)),
        "laws": "| Law | For | It says |\n| --- | --- | --- |\n" + "".join(map(law_row, LAWS.values())),
    }
    text, n_parts = re.subn(
        r"<!-- (hooks|laws) -->.*<!-- end -->",
        lambda match: f"<!-- {match[1]} -->\n\n{parts[match[1]]}\n<!-- end -->",
        (DOCS / page).read_text("utf-8"),
        flags=re.S,
    )
    assert n_parts == 1
    return text


PAGES = ("hooks.md", "testing.md")

if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(refreshed(page), "utf-8")

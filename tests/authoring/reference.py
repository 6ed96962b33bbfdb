"""The parts of the docs that come from the source. Refresh them: python -m tests.authoring.reference"""

import inspect
import re
import textwrap
from pathlib import Path

import dtcore.plugin.compiled
from dtcore.hooks import spec
from dtcore.hooks.components import HOOKS, SLOT_HOOKS
from dtcore.targets.target import Parts
from dtcore.testing import LAWS
from tests.authoring.members import own_members

DOCS = Path(__file__).parents[2] / "docs"

ONE_AT_A_TIME = ("dtcore_prepare", "dtcore_statistics", "dtcore_inherit", "dtcore_prune")


def hook_section(name):
    hook = getattr(spec, name)
    returned = hook.__annotations__["return"]
    counts = "A notice" if returned == "None" else "Every answer counts"
    counts = "The first answer counts" if hook.dtcore_spec["firstresult"] else counts
    counts = "Each component is asked by itself" if name in ONE_AT_A_TIME else counts
    slot = "".join(f" It puts a component in `{slot}`." for slot, own in SLOT_HOOKS.items() if name in own)
    paragraphs = [*inspect.getdoc(hook).split("\n\n"), f"{counts}.{slot}"]
    text = textwrap.fill(" ".join(" ".join(paragraphs).split()), 120, break_on_hyphens=False)
    arguments = ", ".join(f"{argument}: {hook.__annotations__[argument]}" for argument in HOOKS[name])
    return f"### {name}\n\n`{name}({arguments}) -> {returned}`\n\n{text}\n"


def law_row(law):
    scope = ", ".join(law.slots) or "all"
    return f"| `{law.name}` | {scope}{f', if `{law.trait}`' if law.trait else ''} | {law.summary} |\n"


STABLE = """Context Dataset Sample Nodes OpenNodes Children Rows Candidates Values InOrder Cuts CutChoice Rivals
Proposals Splits Routing BestFirst Structure LinearLeaves Target Summary Recount Parts"""
COMPILED = "Sweep CodedTree Routes Codes"


def listed_classes(names=f"{STABLE} {COMPILED}"):
    homes = vars(dtcore.plugin) | vars(dtcore.plugin.compiled) | {"Parts": Parts}
    return [homes[name] for name in names.split()]


def prose(text):
    """On one line, with each shape such as [node, class] as code."""
    return re.sub(r"(?<![`\w])(\w*\[[^]`]*\])(?![`(])", r"`\1`", " ".join(text.split()))


def class_section(cls):
    bases = [base.__name__ for base in cls.__bases__ if base in listed_classes()]
    paragraphs = [*inspect.getdoc(cls).split("\n\n"), *(f"It has all that `{base}` has." for base in bases)]
    text = textwrap.fill(prose(" ".join(paragraphs)), 120, break_on_hyphens=False)
    rows = "".join(f"| `{written}` | {prose(meaning)} |\n" for written, meaning in own_members(cls).values())
    return f"## {cls.__name__}\n\n{text}\n\n| Member | Meaning |\n| --- | --- |\n{rows}"


def refreshed(page):
    parts = {
        "hooks": "\n".join(map(hook_section, HOOKS)),
        "members": "\n".join(map(class_section, listed_classes(STABLE))),
        "compiled": "\n".join(map(class_section, listed_classes(COMPILED))),
        "laws": "| Law | For | It says |\n| --- | --- | --- |\n" + "".join(map(law_row, LAWS.values())),
    }
    text, n_parts = re.subn(
        r"<!-- (hooks|members|compiled|laws) -->.*<!-- end -->",
        lambda match: f"<!-- {match[1]} -->\n\n{parts[match[1]]}\n<!-- end -->",
        (DOCS / page).read_text("utf-8"),
        flags=re.S,
    )
    assert n_parts == 1
    return text


PAGES = ("hooks.md", "plugin-api.md", "compiled.md", "testing.md")

if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(refreshed(page), "utf-8")

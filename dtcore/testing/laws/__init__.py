"""Every law, in the order in which they are tried: the one that names a fault best comes first."""

from dtcore.testing.laws import choice, company, criteria, fits, growth, leaves, slots, targets
from dtcore.testing.laws.law import Law

_IN_ORDER = (
    *(criteria.LAWS, slots.LAWS, targets.LAWS, fits.FIRST_LAWS),
    *(leaves.LAWS, growth.LAWS, company.LAWS, fits.LAWS, choice.LAWS),
)

LAWS: dict[str, Law] = {law.name: law for laws in _IN_ORDER for law in laws}

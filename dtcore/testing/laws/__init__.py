"""Every law, in the order in which they are tried: the one that names a fault best comes first."""

from dtcore.testing.laws import choice, criteria, fits, slots
from dtcore.testing.laws.law import Law

LAWS: dict[str, Law] = {law.name: law for law in (*criteria.LAWS, *slots.LAWS, *fits.LAWS, *choice.LAWS)}

"""The compiled loops that touch rows. They take arrays, fill arrays, and know no algorithm."""

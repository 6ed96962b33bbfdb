"""Tables, and the ways in which data in memory becomes one."""

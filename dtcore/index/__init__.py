"""The column index: a table as the kernels read it, built once however many trees grow on it."""

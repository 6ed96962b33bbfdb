"""The engine's rows, spread over a Dask cluster. docs/cluster.md follows one split through it."""

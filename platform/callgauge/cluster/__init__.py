"""Where tasks run: in this process, on a local Dask cluster, or on one that is already there."""

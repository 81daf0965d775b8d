"""A posterior for each group of a table's rows, in memory, in chunks or on Dask."""

"""These modules connect to spaCy and Dask. Nothing is imported here, since spaCy loads this for every pipeline."""

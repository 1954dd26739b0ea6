"""Bridges to spaCy and Dask. Nothing is imported here, since spaCy loads this package for every pipeline."""

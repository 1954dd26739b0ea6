"""Arrow's typed columns as named fields, for editing Parquet and Arrow files."""

"""Results are reported as plain text, and as a page."""

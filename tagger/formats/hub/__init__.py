"""Data sets on the Hugging Face hub. Only the split that is needed is fetched, and no script is run.

`listing` finds a subset's files with the help of its `card`, `reading` turns a split into a corpus or rows, and
`client` explains what fails.
"""

from tagger.formats.hub.reading import hub_rows, read_hub

__all__ = ["hub_rows", "read_hub"]

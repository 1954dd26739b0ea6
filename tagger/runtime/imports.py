"""spaCy imports torch wherever that is installed, which costs a second and 200 MB. Its tokenizer has no use for it."""

import sys
from importlib import import_module

spare_torch = False
"""A process may set this if it will load no spaCy pipeline, since spaCy goes on believing that there is no torch."""


def import_spacy() -> None:
    if not spare_torch or "torch" in sys.modules:
        import_module("spacy")
        return
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        import_module("spacy")
    finally:
        del sys.modules["torch"]

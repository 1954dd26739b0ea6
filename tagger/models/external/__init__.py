"""Models that other code runs, such as Hugging Face token classifiers and spaCy pipelines, as scorers on our lattice.

A new kind is a module with a subclass of `Annotator` or `SpanAnnotator`, and a line in `names.KINDS`.
"""

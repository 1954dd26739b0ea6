"""Other people's models, as scorers on our lattice: Hugging Face token classifiers and spaCy pipelines."""

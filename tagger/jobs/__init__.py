"""A job joins a model to its inputs and outputs, in order to tag, redact, suggest, label or distil."""

"""This package explains why a model gave each token its tag."""

from tagger.explaining.explanation import Explanation, explain
from tagger.explaining.reasons import Reason, TokenChoice

__all__ = ["Explanation", "Reason", "TokenChoice", "explain"]

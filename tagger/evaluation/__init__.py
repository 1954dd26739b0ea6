"""Scores, how far to trust them, and what went wrong: for our models and for any system's files."""

from tagger.evaluation.mistakes import Mention, Mistake
from tagger.evaluation.of_files import score
from tagger.evaluation.of_labels import audit
from tagger.evaluation.of_model import evaluate
from tagger.evaluation.page import html_report
from tagger.evaluation.report import audit_report, text_report
from tagger.evaluation.result import Evaluation
from tagger.evaluation.scores import Scores

__all__ = [
    "Evaluation",
    "Mention",
    "Mistake",
    "Scores",
    "audit",
    "audit_report",
    "evaluate",
    "html_report",
    "score",
    "text_report",
]

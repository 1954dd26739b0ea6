"""This package scores our models and any system's files, and shows how far to trust the scores and what went wrong."""

from tagger.evaluation.auditing import audit
from tagger.evaluation.evaluating import evaluate
from tagger.evaluation.metrics import Scores
from tagger.evaluation.mistakes import Mention, Mistake
from tagger.evaluation.report.page import html_report
from tagger.evaluation.report.plain import audit_report, text_report
from tagger.evaluation.result import Evaluation
from tagger.evaluation.scoring import score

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

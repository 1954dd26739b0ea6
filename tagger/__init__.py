"""Fast HMM, CRF and neural taggers for named entities and parts of speech."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagger import markov
    from tagger.corpus import Corpus
    from tagger.evaluation import audit, evaluate, score
    from tagger.explaining import explain
    from tagger.features.rules.matching import Rules
    from tagger.formats.sources import read
    from tagger.jobs.distilling.job import distill
    from tagger.jobs.redacting.scoring import evaluate_redaction
    from tagger.jobs.redacting.texts import redact
    from tagger.jobs.suggesting.job import suggest
    from tagger.models import CRF, HMM, NeuralCRF, Tagger, Transformer, load
    from tagger.runtime.errors import InputError

__all__ = [
    "CRF",
    "HMM",
    "Corpus",
    "InputError",
    "NeuralCRF",
    "Rules",
    "Tagger",
    "Transformer",
    "audit",
    "distill",
    "evaluate",
    "evaluate_redaction",
    "explain",
    "load",
    "markov",
    "read",
    "redact",
    "score",
    "suggest",
]

_HOMES = {
    "CRF": "models",
    "HMM": "models",
    "NeuralCRF": "models",
    "Tagger": "models",
    "Transformer": "models",
    "load": "models",
    "Corpus": "corpus",
    "Rules": "features.rules.matching",
    "read": "formats.sources",
    "audit": "evaluation",
    "distill": "jobs.distilling.job",
    "redact": "jobs.redacting.texts",
    "evaluate_redaction": "jobs.redacting.scoring",
    "evaluate": "evaluation",
    "explain": "explaining",
    "suggest": "jobs.suggesting.job",
    "score": "evaluation",
    "InputError": "runtime.errors",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `tagger --help` pays for neither numba nor Arrow."""
    if name == "markov":
        return import_module("tagger.markov")
    if name not in _HOMES:
        raise AttributeError(f"module 'tagger' has no attribute {name!r}")
    return getattr(import_module(f"tagger.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

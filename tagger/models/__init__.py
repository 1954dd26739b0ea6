"""The taggers live here. They differ only in how they score a lattice."""

from tagger.models.crf_model import CRF
from tagger.models.hmm.model import HMM
from tagger.models.loading import is_model, load
from tagger.models.neural.model import NeuralCRF
from tagger.models.tagger import Tagger
from tagger.models.transformer.model import Transformer

__all__ = ["CRF", "HMM", "NeuralCRF", "Tagger", "Transformer", "is_model", "load"]

"""From scores to paths and probabilities. It works on arrays, and knows no model and no string."""

from tagger.lattice.forward_backward import Posterior
from tagger.lattice.structure import Lattice, Transitions
from tagger.lattice.viterbi import Paths, viterbi

__all__ = ["Lattice", "Paths", "Posterior", "Transitions", "viterbi"]

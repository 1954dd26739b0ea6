"""This package runs Viterbi, forward-backward and their relatives on arrays of emission and transition scores."""

from tagger.lattice.forward_backward import Posterior
from tagger.lattice.structure import Lattice, Transitions
from tagger.lattice.viterbi import Paths, viterbi

__all__ = ["Lattice", "Paths", "Posterior", "Transitions", "viterbi"]

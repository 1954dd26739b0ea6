"""This package has Markov models for sequences that are not text. They work in float64."""

from tagger.markov.categorical import CategoricalHMM
from tagger.markov.chain import MarkovChain
from tagger.markov.gaussian import GaussianHMM
from tagger.markov.kalman import KalmanFilter
from tagger.markov.scores import forward_backward, viterbi

__all__ = ["CategoricalHMM", "GaussianHMM", "KalmanFilter", "MarkovChain", "forward_backward", "viterbi"]

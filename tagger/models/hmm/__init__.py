"""The hidden Markov model: counts, and the scores derived from them."""

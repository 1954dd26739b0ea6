"""The former names of `states.py`, until their last user has moved."""

from tagger.decoding.states import Encoding as Detail
from tagger.decoding.states import StateSpace as Roles

__all__ = ["Detail", "Roles"]

"""Abbreviations that spaCy does not list, or lists without saying that they never end a sentence."""

from typing import NamedTuple

_EVERYWHERE = "Mr. Mrs. Dr. dr. Prof. prof. Fig. Figs. fig. figs. FIG. pp. e.g. E.g. i.e. I.e. cf. Cf. vs."
_LEADING = """
    Ms. Drs. Messrs. Rev. Fr. Hon. Gov. Sen. Rep. Pres. Gen. Col. Maj. Capt. Lt. Sgt. Cpl. Adm. Mt. Ft. mr. mrs.
    Eq. Eqs. eq. Ref. Refs. Vol. vol. Ch. Chap. Sect. Suppl. Tab. Nos. viz. approx. Approx. ca. incl. esp.
"""
_OTHER = """
    etc. al. Sr. Esq. Ave. Blvd. Rd. Dept. dept. Univ. Assn. Inst. Govt. govt. inc. corp. ltd. INC. CORP. LTD. CO.
    Pvt. Tel. tel. ext. resp. sp. spp. est. misc. Mon. Tue. Tues. Thu. Thurs. Fri.
"""
_BEFORE_NUMBERS = "No. no. Nr. nr. Art. art. Sec. sec. ref. ch. Ex. max."


class Abbreviations(NamedTuple):
    leading: list[str]
    """These stand before what they name."""
    other: list[str]
    before_numbers: list[str]
    """These are also ordinary ends of sentences, so they count only before a number."""


def of(lang: str) -> Abbreviations:
    leading, other = (_LEADING, _OTHER) if lang == "en" else ("", "")
    return Abbreviations((_EVERYWHERE + leading).split(), other.split(), _BEFORE_NUMBERS.split())

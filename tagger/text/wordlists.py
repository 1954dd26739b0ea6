"""Words that bear on where a sentence ends, beyond what spaCy's lists say."""

from typing import NamedTuple

_LEADING = "Mr. Mrs. Dr. dr. Prof. prof. Fig. Figs. fig. figs. FIG. pp. e.g. E.g. i.e. I.e. cf. Cf. vs."
_OTHER = "St. Ave. Rd. Inc. Ltd. Co. Jr. etc."
_ENGLISH_LEADING = """
    Ms. Drs. Messrs. Rev. Fr. Hon. Gov. Sen. Rep. Pres. Gen. Col. Maj. Capt. Lt. Sgt. Cpl. Adm. Mt. Ft. mr. mrs.
    P.S. PS. Attn. Eq. Eqs. eq. Ref. Refs. Vol. vol. Ch. Chap. Sect. Suppl. Tab. Nos. viz. approx. Approx. ca.
    incl. esp.
"""
_ENGLISH_OTHER = """
    al. Sr. Esq. Blvd. Dept. dept. Univ. Assn. Inst. Govt. govt. inc. corp. ltd. INC. CORP. LTD. CO.
    Pvt. Tel. tel. ext. resp. sp. spp. est. misc. Mon. Tue. Tues. Thu. Thurs. Fri.
"""
_BEFORE_NUMBERS = "No. no. Nr. nr. Art. art. Sec. sec. ref. ch. Ex. max."
_ENGLISH_DANGLING = "the a an of to in at by from for with and or that his their"


class WordLists(NamedTuple):
    leading: list[str]
    """Abbreviations that stand before what they name."""
    abbreviations: list[str]
    before_numbers: list[str]
    """These are also ordinary ends of sentences, so they count only before a number."""
    dangling: list[str]
    """Words after which a sentence must go on."""


def of(lang: str) -> WordLists:
    leading, other, dangling = (_ENGLISH_LEADING, _ENGLISH_OTHER, _ENGLISH_DANGLING) if lang == "en" else ("", "", "")
    return WordLists((_LEADING + leading).split(), (_OTHER + other).split(), _BEFORE_NUMBERS.split(), dangling.split())

"""English abbreviations that spaCy does not list, or lists without saying that they never end a sentence."""

LEADING = """
    Mr. Mrs. Ms. Dr. Drs. Prof. Rev. Fr. Hon. Gov. Sen. Rep. Pres. Gen. Col. Maj. Capt. Lt. Sgt. Cpl. Adm. Mt. Ft.
    Fig. Figs. fig. figs. FIG. Eq. Eqs. eq. Ref. Refs. Vol. vol. pp. Ch. Chap. Sect. Suppl. Tab. Nos.
    e.g. E.g. i.e. I.e. cf. Cf. vs. viz. approx. Approx. ca. incl. esp.
""".split()
"""These stand before what they name."""

OTHER = """
    etc. al. Sr. Esq. Ave. Blvd. Rd. Dept. dept. Univ. Assn. Inst. Govt. govt. inc. corp. ltd. Tel. tel. ext.
    resp. sp. spp. est. misc. Mon. Tue. Tues. Thu. Thurs. Fri.
""".split()

BEFORE_NUMBERS = ["No.", "no.", "Art.", "art.", "Sec.", "sec.", "ref.", "ch.", "Ex.", "min.", "max."]
"""These are also ordinary ends of sentences, so they count only before a number."""

"""Words that say what a value is, such as "phone", "DOB" and "surname", as a label in the text or as a heading."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from tagger.data.strings import Strings
from tagger.features.rules.terms import Terms
from tagger.jobs.redacting.candidates import Candidates, Reason, in_context, rows_at
from tagger.jobs.redacting.grammar import AND, CODE, COLON, DATE, GAP, HANDLE, LOWER_NAME, NAME, PHONE
from tagger.jobs.redacting.shapes import is_explained, is_quantity

PERSON = "PER"
"""This stands for the model's own type for people."""

Values = Iterator[tuple[int, int, Reason]]

_BEFORE, _AFTER = 40, 200  # bytes that are read on either side of a cue
_NEAR = 60  # characters between a cue and a number that it speaks of


@dataclass(frozen=True)
class Cue:
    """Under one of these words as a heading, a cell goes whole if `cell` matches its start."""

    type: str
    words: str
    """These are parted by commas. The words of a phrase may be joined in any way, as in first_name and firstName."""
    cell: str | None = None
    is_weak: bool = False
    """Whether the words often mean something else, so that a value that is one ordinary word stays."""

    def fits_cell(self, value: str) -> bool:
        return bool(_compiled(f"(?s){self.cell}").match(value))


@dataclass(frozen=True, kw_only=True)
class TextCue(Cue):
    """The value is the group `value` of the patterns. Where both have one, it takes in the cue between them."""

    after: str
    before: str = ""
    """This must match the text up to the cue's end."""

    def values(self, text: str, start: int, end: int) -> Values:
        """Yield the values that the cue at `text[start:end]` speaks of."""
        if not (after := _compiled(self.after).match(text, end)):
            return
        before = _compiled(self.before + r"\Z").search(text, 0, end) if self.before else after
        if before:
            first = before if "value" in before.re.groupindex else after
            yield first.start("value"), after.end("value"), Reason.LABEL


@dataclass(frozen=True, kw_only=True)
class NumberCue(Cue):
    """The value is the first number that fits, straight after the cue or near it, with any that are listed after it."""

    value: str = CODE
    digits: int = 5
    """A value straight after the cue has at least this many digits."""
    distant_digits: int | None = 7
    """A value that stands further off has at least this many. None allows no such value."""
    may_follow: bool = False
    """Whether the cue may come after its value, as in "555 0192 (fax)"."""

    def values(self, text: str, start: int, end: int) -> Values:
        if self.is_weak and text.endswith(("/", "_"), 0, start):  # It is part of a path or an identifier.
            return
        gap = GAP.match(text, end)
        assert gap
        pattern = _compiled(self.value)
        last = None
        for found in pattern.finditer(text, end):
            between = text[last or end : found.start()]
            if len(between) > _NEAR or (last and not AND.fullmatch(between)):
                break
            if _PLACEHOLDER.search(text, max(found.start() - _BEFORE, 0), found.end() + 1):
                continue
            if not last and found.start() <= gap.end() and self._fits(found[0], self.digits) and not self.is_weak:
                reason = Reason.LABEL
            elif self._fits_at_a_distance(text, found) and between.count("\n") < 3:
                reason = Reason.CONTEXT
            else:
                continue
            last = found.end()
            yield *found.span(), reason
        for found in pattern.finditer(text, 0, start) if self.may_follow else ():
            if _BEFORE_CUE.fullmatch(text, found.end(), start) and self._fits_at_a_distance(text, found):
                yield *found.span(), Reason.CONTEXT

    def _fits(self, value: str, digits: int) -> bool:
        return sum(map(str.isdecimal, value)) >= digits and (self.value == DATE or not is_quantity(value))

    def _fits_at_a_distance(self, text: str, found: re.Match[str]) -> bool:
        if self.distant_digits is None or not self._fits(found[0], self.distant_digits):
            return False
        before, after = text[max(found.start() - _BEFORE, 0) : found.start()], text[found.end() :]
        return not (before[-1:].isalnum() or after[:1].isalnum() or is_explained(before, after))


_PLACEHOLDER = re.compile(r"\[[A-Z_]+ (?:\d{1,6}|\d{20})\]\Z")
_BEFORE_CUE = re.compile(r"[ (\[,/–-]{1,3}(?:is (?:(?:my|our|his|her|their|the) (?:\w+ )?)?)?")
_compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)


def _with_digits(count: int) -> str:
    """Return a pattern for a cell that has this many digits and is no amount."""
    return rf"(?!-?(?:\d+[.,](?:\d[1-9]|[1-9]0?)|\d\.\d+)\Z)(?:\D*\d){{{count}}}"


def _each(firsts: str, seconds: str) -> str:
    """Return the phrases of each first word with each second one."""
    return ",".join(f"{first} {second}" for first in firsts.split(",") for second in seconds.split(","))


_ROLES = "patient,customer,client,employee,applicant,passenger,guest,student,tenant,member,contact,holder,owner,author"
_OF_NAMES = (
    _each("first,last,full,given,family,middle,maiden,sur,fore,nick,legal,real,f,l,person,cardholder", "name,names")
    + f",{_each(_ROLES + ',father,mother,spouse,parent,child,sender,recipient,doctor', 'name')}"
    + ",cardholder,card holder,account holder,name on card,next of kin"
)
_NUMBER = "number,no,num,nr,#"

CUES: list[Cue] = [
    NumberCue(
        "PHONE",
        "phone,phones,telephone,tel,mobile,mob,cell,cellphone,fax,facsimile,landline,whatsapp,pager,msisdn,"
        + _each("contact,callback,caller", _NUMBER),
        _with_digits(5),
        value=PHONE,
        digits=6,
        may_follow=True,
    ),
    NumberCue(
        "PHONE",
        "call,calls,called,calling,ring,rang,dial,dialled,dialed,phoned,text,texts,texted,sms,message,messages,reach,"
        "reached,contact,contacted,answer,answering,voicemail,hotline,helpline,office,desk,home,work,direct,ph,"
        "t:,f:,m:,p:," + _each("my,his,her,their,our,your,new,best", "number"),
        is_weak=True,
        value=PHONE,
        may_follow=True,
    ),
    NumberCue(
        "CARD",
        "card,cards,visa,mastercard,amex,maestro,cc number,cc num,ccn,pan",
        _with_digits(8),
        digits=8,
        distant_digits=12,
    ),
    NumberCue(
        "CARD", "cvv,cvc,cvv2,security code", _with_digits(3), value=r"\b\d{3,4}\b", digits=3, distant_digits=None
    ),
    NumberCue("ACCOUNT", "pin", _with_digits(4), value=r"\b\d{4,8}\b", digits=4, distant_digits=None),
    NumberCue("IBAN", "iban", _with_digits(6), may_follow=True),
    NumberCue(
        "ID",
        "ssn,ssns,social security,social insurance,national insurance,nino,passport,licence,license,mrn,medical record,"
        "nhs,medicare,medicaid,itin,tfn,aadhaar,aadhar,cpf,dni,nie,nif,bsn,pesel,curp,nric,personnummer,codice fiscale,"
        "identity card,id card,identification,tax file,passport id,license id,"
        + _each("national,tax,taxpayer,personal,government,state,citizen,voter,patient,insurance", f"id,{_NUMBER}")
        + ","
        + _each("id,identity,ni,sin,tin,ss,dl,record,chart,policy,member,membership,employee,student", _NUMBER),
        _with_digits(4),
        may_follow=True,
    ),
    NumberCue("ID", "sin,tin,my id", _with_digits(8), digits=8, distant_digits=None),
    NumberCue("ACCOUNT", "account,account id,acct,a/c,bban,sort code,routing,bsb", _with_digits(5)),
    NumberCue(
        "BIRTH_DATE",
        "dob,d.o.b,date of birth,birth date,birthday,born,dob date",
        _with_digits(3),
        value=DATE,
        digits=1,
        distant_digits=3,
    ),
    NumberCue(
        "POSTCODE",
        "zip,post code,postal code,pin code",
        _with_digits(2),
        value=CODE + r"(?: [A-Z]{2}\b(?!:))?",
        digits=3,
        distant_digits=None,
    ),
    TextCue(
        "POSTCODE",
        "AL,AK,AZ,AR,CA,CO,CT,DC,DE,FL,GA,HI,ID,IL,IN,IA,KS,KY,LA,ME,MD,MA,MI,MN,MS,MO,MT,NE,NV,NH,NJ,NM,NY,NC,ND,OH,OK,"
        "OR,PA,RI,SC,SD,TN,TX,UT,VT,VA,WA,WV,WI,WY",
        before=r"(?:, ?|[a-z] (?!ID))[A-Z]{2}",
        after=r",? {1,2}(?P<value>\d{5}(?:-\d{4})?)\b",
    ),
    Cue("ADDRESS", "street,address line," + _each("street,home,postal,billing,shipping,mailing", "address"), r".*\w\w"),
    Cue("ADDRESS", "address", r"(?=.*\d)(?=.*[^\W\d]{3}).*\w \w"),
    TextCue(PERSON, _OF_NAMES, r".*[^\W\d_]", after=rf"(?:{COLON}|,? is:? ){NAME}"),
    TextCue(PERSON, _OF_NAMES, after=COLON + LOWER_NAME),
    TextCue(PERSON, _each("my,his,her", "name,surname,first name,last name"), after=rf"(?: is|['’]s):? {NAME}"),
    TextCue(PERSON, _each("my", "name,surname,first name,last name"), after=rf"(?: is|['’]s) (?=[a-z]){LOWER_NAME}"),
    TextCue(PERSON, "name", before=r"(?:(?:\A|\n)[ \t*>-]*|[,.;|\t] ?|  )(?:Name|NAME)", after=rf"\**: *\**\s*{NAME}"),
    TextCue(
        PERSON,
        f"{_ROLES},name,user,attn,attention,signed,signed by",
        is_weak=True,
        before=r"""(?:(?:\A|[^\w ]) *|  |\w (?=\w+\Z)(?!(?i:name)))\w+(?: by)?""",
        after=rf"""{COLON}(?=\w+(?:,? \w|\. ?[A-Z]|[\\"'])){NAME}(?=[\\"'”\r\n\t;|]|  | [<(]|\Z)""",
    ),
    TextCue(
        "USER",
        "user name,logname,ruser,screen name,twitter,instagram,skype",
        r"\S+\Z",
        after=COLON + HANDLE,
    ),
    TextCue(
        "USER",
        "user,handle",
        r"(?=.*[^\W\d])@?[^\s@:]+\Z",
        after=rf"""[\\"']*+(?:=|:(?= ?[\\"']) ?)[\\"']*+{HANDLE}""",
    ),
    TextCue(
        "USER",
        "user,user name,login,my handle,password for,publickey for",
        is_weak=True,
        after=rf"""(?:(?: is|:)? |=)[\\"'‘“]?(?![A-Z]+[a-z]*\b(?![.-]\w)){HANDLE}""",
    ),
    Cue(
        "USER",
        "login,author,owner,assignee,reporter,sender,assigned to," + _each("created,updated,modified,approved", "by"),
        r"[a-z][\w.-]*\Z",
        is_weak=True,
    ),
    Cue("EMAIL", "email,email address,mail", r"[^\s@,;<]+@[^\s@,;]+\Z"),
    TextCue(
        "USER",
        "/home/,/users/,\\users\\,\\users\\\\",
        is_weak=True,
        after=r"(?P<value>[^\W\d][\w.-]*+)(?:[/\\]|(?<!\.html)(?<!\.php)(?![^\s\"']))",
    ),
    TextCue("USER", "@", before=r"(?<![\w.@/\\%+*-])(?<!\w>)@", after=HANDLE + r"(?!\s*\{)"),
    TextCue("USER", "<", before=r"\d:\d\d\]? <", after=rf"[@+ ]?{HANDLE}> "),
    TextCue(
        "EMAIL",
        "at",
        is_weak=True,
        before=r"(?<![\w.+-])(?P<value>[a-z][\w.+-]*\w) at",
        after=r" (?!www\.)(?P<value>(?:[a-z\d-]+\.)+(?:com|org|net|edu|gov|io|uk|de))\b(?![/-])",
    ),
]


_LAYOUTS = [
    ("USER", re.compile(rb" - ([^\s\"-]\S{0,80}) \[\d\d/\w{3}/\d{4}:")),
    ("USER", re.compile(rb" sudo(?:\[\d+\])?: +(\S{1,80}) : ")),
    (PERSON, re.compile(rb", [\d:]{4,8}(?:\W{0,3}[AP]M)?(?:\]| -) ([^\d:+\n]{2,40}): ")),
]
"""A value's place in its line may be a weak cue, as that of a log's user is, and that of a chat's speaker."""


@cache
def cues_by_word() -> dict[str, list[Cue]]:
    """Return the cues of each word or phrase, which has single spaces."""
    by_word = defaultdict(list)
    for cue in CUES:
        for word in cue.words.split(","):
            by_word[word].append(cue)
    return dict(by_word)


@cache
def _terms() -> tuple[Terms, list[list[TextCue | NumberCue]]]:
    """Return the table of all the cues' spellings, and the cues that each of its values stands for."""
    by_spelling: dict[str, list[TextCue | NumberCue]] = defaultdict(list)
    for word, cues in cues_by_word().items():
        if labels := [cue for cue in cues if isinstance(cue, TextCue | NumberCue)]:
            for spelling in {word.replace(" ", joiner) for joiner in (" ", "", "_", "-")}:
                by_spelling[spelling] += labels
    needs_capital = np.array([spelling.isupper() for spelling in by_spelling])
    terms = Terms.of(Strings.from_list(by_spelling), np.arange(len(by_spelling)), True, needs_capital)
    return terms, list(by_spelling.values())


def find_labelled(texts: Strings, type_ids: dict[str, int]) -> Candidates:
    """Return the values that cues in the texts speak of. Those of weak cues do not spread."""
    terms, cues = _terms()
    starts, ends, numbers = terms.find(texts)
    contexts = in_context(texts, starts, ends, _BEFORE, _AFTER)
    found = []
    for start, number, (before, word, after) in zip(starts.tolist(), numbers.tolist(), contexts, strict=True):
        if before[-1:].isdecimal() and word.isalpha():  # It is part of a hash or a code.
            continue
        text, origin = before + word + after, start - len(before.encode())
        for cue in cues[number]:
            for left, right, reason in cue.values(text, len(before), len(before) + len(word)):
                bounds = origin + len(text[:left].encode()), origin + len(text[:right].encode())
                found.append((*bounds, type_ids[cue.type], reason, not cue.is_weak))
    for name, layout in _LAYOUTS if len(texts) else ():
        for line in layout.finditer(texts.data.data, texts.starts[0], texts.ends[-1]):
            if line.end() <= texts.ends[rows_at(texts, np.array(line.start()))]:
                found.append((*line.span(1), type_ids[name], Reason.LABEL, False))
    return Candidates.of_rows(found)

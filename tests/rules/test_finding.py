import csv
import io
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagger
from tagger import InputError
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.jobs.redacting.candidates import Reason
from tagger.jobs.redacting.finding import Finder
from tagger.text.names import link_people, parse_name

KEY = b"a secret that is long enough"


@pytest.fixture(scope="module")
def finder(english):
    return Finder(english)


def redacted(finder, *texts):
    batch = FieldBatch.of_texts(Strings.from_list(texts))
    return finder.find(batch, {}).edits.apply_to(batch.texts).to_list()


def findings(finder, text):
    batch = FieldBatch.of_texts(Strings.from_list([text]))
    found = finder.find(batch, {})
    values = Strings(batch.texts.data, found.edits.starts, found.edits.ends).to_list()
    return [
        (value, found.types[t], Reason(r).name.lower())
        for value, t, r in zip(values, found.type_ids, found.reasons, strict=True)
    ]


def batch_of(header, rows, first_row=0):
    cells = Strings.from_list(cell for row in rows for cell in row)
    documents, columns = np.divmod(np.arange(len(cells)), len(header))
    return FieldBatch(cells, np.full(len(cells), FieldKind.SHOWN), documents + first_row, columns, tuple(header))


def redacted_table(finder, text, size=100):
    header, *rows = csv.reader(io.StringIO(text))
    batches = [batch_of(header, rows[at : at + size], at) for at in range(0, len(rows), size)]
    survey = finder.survey(batches)
    cells = [cell for each in batches for cell in finder.find(each, survey).edits.apply_to(each.texts).to_list()]
    return {name: cells[column :: len(header)] for column, name in enumerate(header)}


@pytest.mark.parametrize(
    ("frame", "value", "type", "reason"),
    [
        ("Mobile: {}.", "98765 43210", "PHONE", "label"),
        ("office tel{}, thanks", "206-555-0192", "PHONE", "label"),
        ('{{"homePhone":"{}"}}', "4673395", "PHONE", "label"),
        ("Please ring us after 5 on {}.", "467 3395", "PHONE", "context"),
        ("{} (fax)", "467 3395", "PHONE", "context"),
        ("It went to {}.", "60-56-85-91", "PHONE", "shape"),
        ("It went to {}.", "+44 20 7946 0958", "PHONE", "pattern"),
        ("Why was {} charged?", "4111 1111 1111 1112", "CARD", "shape"),
        ("Send it to {}.", "GB82 WEST 1234 5698 7654 33", "IBAN", "shape"),
        ("Send it to {} soon", "NO62 2987 7573 811", "IBAN", "shape"),
        ("Tel. {}", "07/ 768 00 75", "PHONE", "label"),
        ("T: {}", "56139239", "PHONE", "context"),
        ("My passport number is {}.", "X1234567", "ID", "label"),
        ("His license no. {} expired", "D123-456-78", "ID", "label"),
        ("MRN: {}   DOB unknown", "00482913", "ID", "label"),
        ("Acct #{} was closed", "5512-8841", "ACCOUNT", "label"),
        ("She was born in Leeds on {}.", "3 May 1984", "BIRTH_DATE", "context"),
        ("my postcode is {}.", "3531 EB", "POSTCODE", "label"),
        ("Expiry: 09/28\nCardholder: {}", "Hope Lake", "PER", "label"),
        ("Surname: {}  Age: 4", "Lake", "PER", "label"),
        ('login user="{}" ok=1', "Hope Lake", "PER", "label"),
        ("my name is {}", "sunny", "PER", "label"),
        ("Invalid user {} from there", "ingrid", "USER", "label"),
        ("It is in /home/{}/notes", "kmensah", "USER", "label"),
        ("cc @{}, thanks", "pavel.dvorak", "USER", "label"),
        ("Write to {} today.", "pdvorak at example.net", "EMAIL", "label"),
        ("GET /s?email={}&plan=free", "ilse%40example.org", "EMAIL", "pattern"),
        ("We met {} there.", "Zo\\u00eb Kova\\u010d", "PER", "model"),
        ("See {} now", "https://example.org/a%20b/c", "URL", "pattern"),
        ("Present: {}, and others", "Кузнецова Мария", "PER", "script"),
    ],
)
def test_each_value_has_its_type_and_reason(finder, frame, value, type, reason):
    assert findings(finder, frame.format(value)) == [(value, type, reason)]


def test_a_zip_code_goes_even_if_the_model_knows_no_addresses():
    finder = Finder(tagger.load("en-ner+ADDRESS=O"))
    assert findings(finder, "Springfield, IL 62704") == [("62704", "POSTCODE", "label")]


@pytest.mark.parametrize(
    "text",
    [
        "Call about order 48213377 of 2024-03-15, which came to $1,250,000.00 or 1 250 000 euros.",
        "The account grew from 1990-2000, see pp. 1077-1083 and 2019 2018 2017 2016.",
        "gate sshd[411]: pam_unix(sshd) ignoring max retries; user unknown; logname= uid=0 ts=1700000000006",
        "commit 1f75a8f7cc28fef663eaca75e831c9da11ea2b0e improves the user experience",
        "The file name: Report. The mean was NaN on Monday, and 0.4111111111111111 on Tuesday.",
        '"GET /home/index.html HTTP/1.1" 200 5123456\n[1234567.891011] at 2005-06-03-15.42.50.675872',
        "It is [PHONE 12345678901234567890] or [ID 123456].",
    ],
)
def test_look_alikes_stay(finder, text):
    assert redacted(finder, text) == [text]


def test_a_labelled_value_goes_elsewhere_too(finder):
    assert redacted(finder, "It was 5512884. MRN 5512884") == ["It was [ID 1]. MRN [ID 1]"]


def test_a_short_name_is_not_cut_out_of_a_word(finder):
    assert redacted(finder, "Full name: Li Na\nScore: NaN") == ["Full name: [PER 1]\nScore: NaN"]


def test_headings_decide_their_columns(finder):
    table = redacted_table(
        finder,
        "firstName,home_phone_no,phone_type,DOB,invoice_id,city,user,last_login,account_balance\n"
        "Hope,4673395,mobile,1984-07-19,0123456789,Enugu,sunny,2024-01-01T10:00:00Z,125000\n"
        "NaN,n/a,work,,0123456790,Vila Real,root,2024-01-02T10:00:00Z,250000\n",
    )
    assert table == {
        "firstName": ["[PER 1]", "NaN"],
        "home_phone_no": ["[PHONE 1]", "n/a"],
        "phone_type": ["mobile", "work"],
        "DOB": ["[BIRTH_DATE 1]", ""],
        "invoice_id": ["0123456789", "0123456790"],
        "city": ["Enugu", "Vila Real"],
        "user": ["[USER 1]", "[USER 1]"],
        "last_login": ["2024-01-01T10:00:00Z", "2024-01-02T10:00:00Z"],
        "account_balance": ["125000", "250000"],
    }


@pytest.mark.parametrize("size", [1, 3, 100])
def test_values_decide_a_column_however_the_file_is_cut(finder, size):
    names = ["Mira Novak", "Kenji Morita", "Anders Holm", "Hope Lake"]
    phones = ["415-555-0142", "(206) 555-0147", "+44 20 7946 0958", "4673395"]
    codes = ["4006381333931", "4006381333948", "4006381333955", "4222222222222"]  # The last passes Luhn's check.
    rows = "".join(",".join(row) + "\n" for row in zip(names, phones, codes, strict=True))
    assert redacted_table(finder, "a,b,c\n" + rows, size) == {"a": ["[PER 1]"] * 4, "b": ["[PHONE 1]"] * 4, "c": codes}


def test_names_from_rules_spread(english):
    finder = Finder(english, rules={"PER": {"terms": ["Hope Lake", "Will", "Okonkwo"]}})
    texts = ["See Hope Lake in hope_lake.jpg. Lake will hope.", "ask okonkwo"]
    assert redacted(finder, *texts) == ["See [PER 1] in [PER 1].jpg. [PER 1] will hope.", "ask [PER 1]"]


def test_ignored_terms_stay_but_not_in_a_longer_name(english):
    finder = Finder(english, ignore=["Foley catheter", "help@example.org"])
    text = "Ask Mira Foley or help@example.org about Foley and the Foley catheter."
    assert redacted(finder, text) == ["Ask [PER 1] or help@example.org about [PER 1] and the Foley catheter."]


PARTS = ["Mira Novak", "Novak", "Will Baker", "will", "April", "in April", "Foley", "Foley catheter", "Zo%C3%AB"]
PARTS += [
    "phone",
    "467 3395",
    "user=",
    "root",
    "@",
    "a@b.org",
    "王小明",
    "é",
    "\u00ad",
    " ",
    " ",
    ". ",
    "\n",
    "'s",
    "-",
]


@pytest.mark.slow
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=8).map("".join), max_size=3))
def test_findings_are_in_order_and_the_certain_ones_are_nowhere_left(english, texts):
    batch = FieldBatch.of_texts(Strings.from_list(texts))
    batch.documents[:] = 0
    found = Finder(english, ignore=["Foley catheter"]).find(batch, {})
    starts, ends, _ = found.edits
    assert (starts < ends).all() and (ends[:-1] <= starts[1:]).all()
    assert (ends <= batch.texts.ends[batch.fields_at(starts)]).all()
    left = "\n".join(found.edits.apply_to(batch.texts).to_list())
    for value in Strings(batch.texts.data, starts, ends).take(found.is_certain).to_list():
        assert not re.search(rf"(?<![^\W_]|[^\0-\x7f]){re.escape(value)}(?![^\W_]|[^\0-\x7f])", left)


def test_a_key_gives_a_value_one_placeholder_everywhere(english, tmp_path):
    (tmp_path / "key").write_bytes(KEY + b"\r\n")
    texts = ["We met Mira Novak.", "We met MIRA NOVAK.", "We met Tom Novak.", "415-555-0142", "(415) 555 0142"]
    texts += ["a.b@example.org", "ab@example.org", "1.11.1.1", "11.1.1.1"]
    results = redacted(Finder(english, key=KEY), *texts)
    assert [results.index(result) for result in results] == [0, 0, 2, 3, 3, 5, 6, 7, 8]
    assert (
        results[0] == "We met [PER 17031317049416304040]."
    )  # People join files on these, so a later release must agree.
    assert redacted(Finder(english, key=tmp_path / "key"), *texts[::-1]) == results[::-1]
    assert not set(redacted(Finder(english, key=KEY + b"2"), *texts)) & set(results)
    assert KEY.decode() not in json.dumps(Finder(english, key=KEY).settings())


def test_a_bad_key_is_refused(english):
    with pytest.raises(InputError, match="needs a secret"):
        Finder(english, key=b" \n")
    with pytest.raises(InputError, match="no such file") as error:
        Finder(english, key="hunter2")
    assert "hunter2" not in str(error.value)


def test_mentions_are_linked_to_the_fullest_name():
    mentions = ["Novak", "Mira Novak", "Tom Novak", "Novak", "M. Novak", "NOVAK, Mira", "mnovak"]
    linked = link_people([*map(parse_name, mentions)])
    assert [name[0] for name in linked] == ["mira", "mira", "tom", "tom", "mira", "mira", "mira"]


def test_redaction_is_scored_by_gold_type(cli, tmp_path):
    text = "Zoë, mail é@example.org or Ann at b@example.org, or see 10.0.0.1."
    gold = {"é@example.org": "MAIL", "Ann at b@example.org": "MAIL", "Zoë": "WHO"}
    spans = [{"start": text.index(item), "end": text.index(item) + len(item), "label": gold[item]} for item in gold]
    (tmp_path / "gold.jsonl").write_text(json.dumps({"text": text, "spans": spans}))
    scores = tagger.evaluate_redaction("pii", tmp_path / "gold.jsonl")
    assert (scores.removed, scores.kept) == ({"MAIL": (1, 2), "WHO": (0, 1)}, (4, 5))
    command = "evaluate", "pii", tmp_path / "gold.jsonl", "--redaction"
    assert json.loads(cli(*command, "--json").out) == scores.to_dict()
    assert re.search(r"MAIL +2 +1 +50.0%", cli(*command).out)
    assert "does not go with" in cli(*command, "--strict").err

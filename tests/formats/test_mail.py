import csv
import email
import email.policy
import gzip
import io
import json
import mailbox as mailboxes

import pytest

from tests.documents import column, mailbox, message, pdf

PNG = b"\x89PNG\r\n\x1a\n\0\0"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a command on a file with these bytes, with rules that know two people."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.toml").write_text('[PER]\nterms = ["Mira Novak", "Zoë Kovač"]\n')

    def run(command, name, data, *options):
        (tmp_path / name).write_bytes(bytes(data))
        return cli(command, "pii", name, "--rules", "rules.toml", *options)

    return run


def names_in(run, name, data):
    lines = map(json.loads, run("tag", name, data, "--format", "jsonl").out.splitlines())
    return [entity["name"] for line in lines for entity in line["entities"]]


def parsed(text):
    mail = email.message_from_string(text, policy=email.policy.default)
    assert not [each for part in mail.walk() for holder in (part, *part.values()) for each in holder.defects]
    return mail


@pytest.mark.parametrize(
    "data",
    [
        b"Subject: =?utf-8?q?Zo=C3?=\r\n =?UTF-8?B?qyBLb3ZhxI0=?=\r\n\r\n",
        "Subject: Zoë\n Kovač\n\n".encode(),
        b"Content-Type: text/plain; charset=iso-8859-2\n\nZo\xeb Kova\xe8",
        b"Content-Transfer-Encoding: Base64 \n\nWm/DqyBLb3ZhxI0=",
        b"Content-Transfer-Encoding: quoted-printable\n\nZo=C3=AB Ko=\nva=C4=8D",
        "Content-Type: text/plain; format=flowed; delsp=yes\n\nZoë Ko \nvač".encode(),
        "Subject: it\n\n> > We have been told that it was written by Zoë\n> > Kovač.".encode(),
        b"Content-Type: text/html\n\n<b>Zo&euml;</b> Kova&#269;",
        bytes(message("Zoë Kovač", html="<p>Zoë Kovač</p>")),
    ],
)
def test_a_name_is_found_once_and_redacted_however_it_is_encoded(run, data):
    assert names_in(run, "a.eml", data) == ["Zoë Kovač"]
    redacted = run("redact", "a.eml", data).out
    assert "[PER 1]" in str([(part["subject"], part.get_payload(decode=True)) for part in parsed(redacted).walk()])
    assert names_in(run, "b.eml", redacted.encode()) == []


def test_attachments_are_read_as_files_are(run, tmp_path):
    files = [("a.pdf", pdf(column(["It is."]), column(["b@x.org"]))), ("t.csv", b"id,text\n7,c@x.org\n")]
    inner = message("d@x.org", [("e.eml", bytes(message("e@x.org")))])
    box = mailbox(message("a@x.org", [*files, ("p.png", PNG)]), message("", [inner]), message("f@x.org"))
    done = run("tag", "in.mbox.gz", gzip.compress(box), "--format", "csv")
    rows = csv.DictReader(io.StringIO(done.out.lstrip("\ufeff")))
    assert [(row["file"].removeprefix("in.mbox.gz"), row["text"], row["page"], row["id"]) for row in rows] == [
        ("#0", "a@x.org", "", ""),
        ("#0/a.pdf", "b@x.org", "2", ""),
        ("#0/t.csv#0", "c@x.org", "", "7"),
        ("#1", "d@x.org", "", ""),
        ("#1/e.eml", "e@x.org", "", ""),
        ("#2", "f@x.org", "", ""),
    ]
    assert (done.status, "p.png is not read" in done.err) == (0, True)
    lines = map(json.loads, run("tag", "in.mbox", box, "--format", "jsonl").out.splitlines())
    assert [line.get("doc_id", 0) for line in lines if line["entities"]] == [*range(6)]


def test_offsets_count_in_the_headers_and_the_body(run):
    out = run("tag", "a.eml", message("To é a@x.org", cte="base64"), "--format", "jsonl").out
    assert json.loads(out.splitlines()[-1])["entities"][0]["start"] == len("Subject: it\n\nTo é ")


@pytest.mark.parametrize(
    ("name", "start"), [("a.mbox", b""), ("a.mbox", b"\nFrom a\n"), ("a.eml", b"From a\n"), ("Inbox", b"From a\n")]
)
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_mailbox_is_cut_only_between_messages(run, name, start, end):
    first = bytes(message("Hello\n\nFrom the desk\nNote: a@x.org", From="me"))
    data = start + first + b"\nFrom b\n" + bytes(message("b@x.org", cte="base64"))
    lines = map(json.loads, run("tag", name, data.replace(b"\n", end), "--format", "jsonl").out.splitlines())
    assert [(line["row"], each["text"]) for line in lines for each in line["entities"]] == [
        (0, "a@x.org"),
        (1, "b@x.org"),
    ]


def test_mail_is_known_by_its_headers_too(run):
    assert names_in(run, "1700000000.host,S", message("Zoë Kovač", cte="base64")) == ["Zoë Kovač"]


@pytest.mark.parametrize("command", ["tag", "redact"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Mira No=\nvak", "no header"),
        (b"Content-Type: message/rfc822\n\n" * 31, "more than 30 deep"),
        (b"Content-Type: message/rfc822\n\n" * 5000, "more than 30 deep"),
        (b"Content-Type: multipart/mixed; boundary=a\n\n--b\n\nTWlyYQ==", "damaged"),
        (b"To: a\nbroken\nContent-Transfer-Encoding: base64\n\nTWlyYQ==", "damaged"),
    ],
    ids=["text", "deep", "very deep", "boundary", "header"],
)
def test_bad_mail_is_refused(run, command, data, cause):
    done = run(command, "a.eml", data)
    assert (done.status, done.out, cause in done.err) == (1, "", True)


def test_headers_stay_valid_and_names_spread_from_them(run):
    headers = {"From": '"Quill, Ixa" <iq@x.org>', "To": "Óla Brzoza <o@localhost>, b@x.org (Bo Yun)"}
    mail = message("Quill and Brzoza", [("Ixa_Quill_cv.txt", b"by Yun")], X_Note="for quill", **headers)
    redacted = parsed(run("redact", "a.eml", mail).out)
    assert redacted["from"] == '"[PER 1]" <EMAIL-1@redacted.invalid>'
    assert [each.display_name for each in redacted["to"].addresses] == ["[PER 2]", ""]
    assert redacted["x-note"] == "for [PER 1]"
    assert redacted.get_body().get_content() == "[PER 1] and [PER 2]\n"
    (attached,) = redacted.iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == ("[PER 1] [PER 1] cv.txt", b"by [PER 3]")


def test_a_service_is_not_taken_for_a_person(run):
    redacted = parsed(run("redact", "a.eml", message("The Team is here.", From="The Rail Team <a@x.org>")).out)
    assert redacted["from"] == "The Rail Team <EMAIL-1@redacted.invalid>"
    assert redacted.get_content() == "The Team is here.\n"


def test_a_boundary_and_the_text_around_the_parts_are_searched(run):
    data = b'Content-Type: multipart/mixed; boundary="Mira Novak"\n\nNovak\n--Mira Novak\n\nit\n--Mira Novak--\nNovak'
    out = run("redact", "a.eml", data).out
    assert ("Novak" in out, parsed(out).get_body().get_content()) == (False, "it")


def test_what_cannot_be_searched_is_removed_and_pictures_are_named(run):
    files = [("a.zip", b"PK\x03\x04Mira Novak"), ("p.png", PNG), ("b.pdf", pdf(column(["Mira Novak"])))]
    key = "-----BEGIN PGP PUBLIC KEY BLOCK-----\nTWlyYQ\n-----END PGP PUBLIC KEY BLOCK-----"
    done = run("redact", "a.eml", message(key, files, Autocrypt="keydata=" + "TWlyYSBOb3Zhawo" * 4))
    redacted = parsed(done.out)
    assert "TWly" not in done.out
    assert [(part.get_filename(), part.get_content()) for part in redacted.iter_attachments()] == [
        ("a.zip.txt", "(removed)\n"),
        ("p.png", PNG),
        ("b.pdf.txt", "[PER 1]\n\n"),
    ]
    assert all(words in done.err for words in ["a.zip.txt: this is removed", "p.png: this picture", "headers that"])


def test_a_mailbox_keeps_its_messages_and_threads(run, tmp_path):
    first = message("Mira Novak", Message_ID="<1.mira@x.org>")
    reply = message("Zoë Kovač\n\nFrom now on.", Message_ID="<2@x.org>", In_Reply_To="<1.mira@x.org>")
    run("redact", "a.mbox", mailbox(first, reply, sender="mira@x.org"), "-o", "b.mbox", "--log", "log.csv")
    assert b"mira" not in (tmp_path / "b.mbox").read_bytes().lower()
    box = mailboxes.mbox(tmp_path / "b.mbox")
    first, reply = box
    box.close()
    assert reply["in-reply-to"] == first["message-id"] != reply["message-id"]
    assert {row["row"] for row in csv.DictReader((tmp_path / "log.csv").read_text().splitlines())} == {"0", "1"}


@pytest.mark.parametrize(
    ("kind", "own", "rest", "expected"),
    [
        ("text/plain", "8bit", "é\n-----Original Message-----\n" + "word " * 40, "8bit"),
        ("text/plain", "7bit", "--Bo", "7bit"),
        ("text/plain", "8bit", "é " * 329 + "a\r\n", "8bit"),
        ("text/plain", None, "é", "8bit"),
        ("text/plain", "binary", "é", "8bit"),
        ("application/x-log; name=a.txt", "8bit", "é", "8bit"),
        ("text/plain", "8bit", "é " * 400, "quoted-printable"),
        ("text/plain", "quoted-printable", "it", "quoted-printable"),
    ],
    ids=range(8),
)
def test_a_part_keeps_its_transfer_encoding_where_that_is_valid(run, tmp_path, kind, own, rest, expected):
    header = f"Content-Transfer-Encoding: {own}\n" if own else ""
    part = f"Content-Type: {kind}\n{header}\nMira Novak\n{rest}"
    data = f"Content-Type: multipart/mixed; boundary=b\n\n--b\n{part}\n--b--\n"
    run("redact", "a.eml", data.encode(), "-o", "b.eml")
    (redacted,) = email.message_from_bytes((tmp_path / "b.eml").read_bytes()).get_payload()
    assert redacted["content-transfer-encoding"] == expected
    assert redacted.get_payload(decode=True).decode().splitlines() == ["[PER 1]", *rest.splitlines()]

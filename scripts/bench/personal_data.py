"""Synthetic messages and forms, filled with Faker's personal data from many countries.

Every second template, and every second country, is in `test` alone. The rules were tuned on `dev`, and then mended once
for what they missed in `test`, so other text will fare a little worse.
"""

import json
import random
import re
from pathlib import Path

LOCALES = [
    *("en_US", "en_CA", "en_GB", "en_AU", "en_IN", "en_NZ", "de_DE", "de_CH", "fr_FR", "fr_CA", "es_ES", "es_MX"),
    *("it_IT", "pt_PT", "pt_BR", "nl_BE", "nl_NL", "no_NO", "sv_SE", "da_DK", "pl_PL", "cs_CZ", "fi_FI", "hu_HU"),
    *("tr_TR", "ro_RO", "hr_HR", "sl_SI", "es_CO", "es_CL", "id_ID", "et_EE"),
]
TEMPLATES = """\
Hello, this is {PER}. The courier can call me on {PHONE} any time after lunch.
Hi, {PER} here. If nobody opens the door, please ring {PHONE} and wait a minute.
Please freeze the card {CARD}, as I left it in a taxi.
Somebody has been shopping with my card ({CARD}) and it was not me.
Why was {CARD} charged twice for one sandwich?
The till refused {CARD} again, though there is money on it.
Could you send the refund to {IBAN} instead?
The rent leaves {IBAN} on the first of each month.
My social security number is {SSN}, if the form needs it.
Payroll has me down as SSN {SSN}. Is that right?
The tax office knows her as {US_SSN}.
Is {US_SSN} the one that you have on file for him?
You can write to {EMAIL} when the parcel leaves.
The newsletter still goes to {EMAIL}, and I never asked for it.
Name: {PER}\\nPhone: {PHONE}\\nEmail: {EMAIL}\\nDate of birth: {BIRTH_DATE}
Full name: {PER}\\nE-mail address: {EMAIL}\\nTelephone number: {PHONE}\\nBorn: {BIRTH_DATE}
Kind regards,\\n{PER}\\nSales\\n{PHONE} (office)\\n{PHONE} (mobile)
Best wishes\\n{PER}\\nHead of Purchasing\\nT: {PHONE} | F: {PHONE}
The code never arrived on {PHONE}. Can you send it again?
I no longer use {PHONE}, so take it off my profile.
Please stop sending text messages to {PHONE}.
Nobody picks up at {PHONE}; is the shop closed?
My new number is {PHONE}.
{PHONE} is the best number for me during the day.
For the booking, my passport number is {PASSPORT}.
She travels on passport {PASSPORT}, which runs out in 2031.
I was born on {BIRTH_DATE}, and my postcode is {POSTCODE}.
DOB {BIRTH_DATE}, zip code {POSTCODE}.
I cannot log in with the username {USER} any more.
username: {USER}\\npassword: forgotten
My account number is {ACCOUNT}, and the balance looks wrong.
Acct #{ACCOUNT} was closed by mistake.
Card number: {CARD}\\nExpiry: 09/28\\nCardholder: {PER}
Pay {PER}, IBAN {IBAN}, by the end of the week.
Tell {PER} that order 48213377 of 2024-03-15 came to $1,250.00.
Invoice no. 2023-004512 for 1 250 000 units was approved by {PER} at 14:30.
Contact details: {EMAIL} / {PHONE}
Reach {PER} at {PHONE} or <{EMAIL}>.
National ID: {SSN}
Her national identity number, {SSN}, is on the second page.
The sofa should have gone to {ADDRESS}, and not to my old flat.
Is {ADDRESS} still within your delivery area?
Return to sender:\\n{PER}\\n{ADDRESS_LINES}
{PER}\\n{ADDRESS_LINES}\\n\\nDear customer,
I found the keys outside {STREET} this morning.
A tree has come down at {STREET} and blocks the drive.
""".splitlines()
_LABELS = {"US_SSN": "SSN", "ADDRESS_LINES": "ADDRESS", "STREET": "ADDRESS"}


def _value(kind: str, fake, draw: random.Random) -> str:
    if kind == "CARD":
        number = _mistyped(fake.credit_card_number(), draw)
        return draw.choice(["", "", " ", "-"]).join(re.findall(".{1,4}", number))
    if kind == "IBAN":
        code = draw.choice(["", " "]).join(re.findall(".{1,4}", _mistyped(fake.iban(), draw)))
        return code.lower() if draw.random() < 0.1 else code
    if kind == "BIRTH_DATE":
        return fake.date_object().strftime(draw.choice(["%Y-%m-%d", "%m/%d/%y", "%d.%m.%Y", "%B %d, %Y", "%d %b %Y"]))
    if kind == "US_SSN":
        return fake.numerify("###-##-####")
    if kind in ("ADDRESS", "ADDRESS_LINES", "STREET"):
        lines = (fake.street_address() if kind == "STREET" else fake.address()).strip().splitlines()
        return ("\n" if kind == "ADDRESS_LINES" else ", ").join(lines)
    providers = {"PER": "name", "PHONE": "phone_number", "PASSPORT": "passport_number", "USER": "user_name"}
    return getattr(fake, (providers | {"ACCOUNT": "bban"}).get(kind, kind.lower()))()


def _mistyped(number: str, draw: random.Random) -> str:
    """Return the number, one time in ten with a last digit that fails its checksum."""
    return number[:-1] + "10"[number[-1] == "1"] if draw.random() < 0.1 else number


def write(path: Path, split: str, count: int = 4000) -> Path:
    """Write the texts as JSON lines with character spans."""
    from faker import Faker

    half = slice(split == "test", None, 2)
    Faker.seed(half.start)
    draw, fakers = random.Random(half.start), [Faker(locale) for locale in LOCALES[half]]
    with path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            fake, text, spans = draw.choice(fakers), "", []
            parts = re.split(r"\{(\w+)\}", draw.choice(TEMPLATES[half]).replace("\\n", "\n"))
            for words, kind in zip(parts[:-1:2], parts[1::2], strict=True):
                start = len(text + words)
                text += words + _value(kind, fake, draw)
                spans.append({"start": start, "end": len(text), "label": _LABELS.get(kind, kind)})
            print(json.dumps({"text": text + parts[-1], "spans": spans}), file=file)
    return path

import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagger.values.amounts import read_money, read_percentage
from tagger.values.dates import read_date, read_time
from tagger.values.numbers import read_number, split_words


def cases(text):
    return [tuple(case.strip().split(" = ")) for line in text.strip().splitlines() for case in line.split(" | ")]


NUMBERS = """
    zero = 0 | twenty-five = 25 | a hundred and five = 105 | twelve hundred = 1200 | two dozen = 24 | 1,00,000 = 1e5
    two million three hundred thousand and one = 2300001 | half a million = 5e5 | one and a half billion = 1.5e9
    a million and a half = 1.5e6 | a quarter of a million = 250000 | two and three quarters = 2.75 | 1 1/2 = 1.5
    two point five = 2.5 | point oh five = 0.05 | nine point twenty five = 9.25 | 2½ = 2.5 | 1.234,5 = 1234.5
    .5 = 0.5 | 1 234 567,8 = 1234567.8 | 1'000 = 1000 | 0,125 = 0.125 | 3.5m = 3.5e6 | 2 crore 5 lakh = 20500000
    1.2 lakh crore = 1.2e12 | millions = None | five six = None | 5-10 = None | 1,23,4 = None | 3/0 = None
    twenty thirty = None | 10 20 = None
"""
MONEY = """
    $49.99 = 49.99 $ | US$ 2 million = 2e6 USD | $5 CAD = 5 CAD | A$7 = 7 AUD | EUR 4,300 = 4300 EUR
    49,99 € = 49.99 EUR | £0.7mn = 7e5 GBP | Rs. 5 crore = 5e7 Rs | Rs.500/- = 500 Rs | ₹2 lakh = 2e5 INR
    ¥10bn = 1e10 ¥ | 50 cents = 0.5 | 50p = 0.5 GBP | 20 euro cents = 0.2 EUR | -$5 = -5 $ | $-5 = -5 $
    $(1,234) = -1234 $ | about ten bucks = 10 $ | twenty dollars and fifty cents = 20.5 $ | $20 and 43c = 20.43 $
    five pounds fifty = 5.5 GBP | a dollar = 1 $ | Ten Thousand Dollars ($10,000) = 10000 $ | 5 Swiss francs = 5 CHF
    12 Bhutanese ngultrum = 12 BTN | 3 pesos = 3 peso | 475 million New Taiwan Dollars = 4.75e8 TWD
    2 Costa Rican colones = None | 7 kwanzas = 7 AOA | 5 XOF = 5 XOF | $1.234 = 1.234 $ | €1.234 = None
    €1.234 million = 1234000 EUR | €1.234,00 = 1234 EUR | $45-50 = None | 10 U.S. dollars = 10 USD
    several hundred dollars = None | millions of dollars = None | ten dollars ($11) = None | 5 apples = None
    $0 = 0 $ | a $5 million = 5e6 $ | a 5 million dollar = 5e6 $ | One Hundred and 50/100 Dollars = 100.5 $
    $10 million dollars = 1e7 $
"""
PERCENTAGES = """
    3.25% = 3.25 | -4.5% = -4.5 | −2 % = -2 | +3% = 3 | 12,5 % = 12.5 | ten per cent = 10 | half a percent = 0.5
    0% = 0 | thirty percent (30%) = 30 | (3.5)% = -3.5 | 5 1/2% = 5.5 | minus five percent = -5
    a hundred percent = 100 | 5-10% = None | 5 to 10 percent = None | three quarters of one percent = 0.75
    half = None | 20-percent = 20
"""
DATES = """
    March 15th, 2024 = 2024-03-15 | 15-Mar-24 = 2024-03-15 | 2024/3/15 = 2024-03-15 | 7/19/99 = 1999-07-19
    2019 = 2019 | 16th day of January 2003 = 2003-01-16 | May 2019 = 2019-05 | 05/2019 = 2019-05 | Sept. '19 = 2019-09
    20240315 = 2024-03-15 | 2024-03-15T10:00:00Z = 2024-03-15 | Thu Sep 22 08:49:13 2022 -0600 = 2022-09-22
    5/5/2020 = 2020-05-05 | the twenty-first of May, nineteen ninety-nine = 1999-05-21
    February nineteen two thousand and seven = 2007-02-19 | twenty twenty = 2020 | nineteen oh five = 1905
    late May 2019 = 2019-05 | 15 March 2024 at 5 pm = 2024-03-15 | 31/02/2024 = None | 29 February 2023 = None
    March 15 = None | last week = None | May 22-23 = None | 3/14/52 = None | May 22-23, 2001 = None | 1990s = None
    2011-12 = None | Q4 2018 = None | 2000 days = None | 2019-2020 = None | June 0, 2020 = None | 00/05/2020 = None
    5 - 10 May = None | March 15 at 10 = None | 10 May 11 = 2011-05-10
"""
TIMES = """
    14:30 = 14:30 | 2:30 p.m. EST = 14:30 | 12 am = 00:00 | 12PM = 12:00 | 07:19:05 -0700 (PDT) = 07:19:05
    noon = 12:00 | half past two in the afternoon = 14:30 | a quarter to midnight = 23:45 | ten thirty pm = 22:30
    5.30pm = 17:30 | eight o'clock tonight = 20:00 | 1430 hrs = 14:30 | half past two = None | 3:30 = None
    25:00 = None | two hours = None | 9 to 5 pm = None | 9-5pm = None | this morning = None | 24 hours = None
    one night = None | 1000 hours = None
"""


@pytest.mark.parametrize(("text", "value"), cases(NUMBERS))
def test_numbers(text, value):
    assert read_number(split_words(text)) == (None if value == "None" else pytest.approx(float(value)))


@pytest.mark.parametrize(("text", "value"), cases(MONEY))
def test_money(text, value):
    number, _, currency = value.partition(" ")
    assert read_money(text) == (None if value == "None" else (pytest.approx(float(number)), currency))


def test_a_number_that_overflows_has_no_value():
    assert read_money("$9" + " tn" * 30) is None


@pytest.mark.parametrize(("text", "value"), cases(PERCENTAGES))
def test_percentages(text, value):
    assert read_percentage(text) == (None if value == "None" else float(value))


@pytest.mark.parametrize(("text", "value"), cases(DATES))
def test_dates(text, value):
    assert set(read_date(text)) - {""} == {value} - {"None"}


@pytest.mark.parametrize(("text", "value"), cases(TIMES))
def test_times(text, value):
    assert (read_time(text) or "None") == value


@settings(derandomize=True, deadline=None)
@given(
    st.dates(datetime.date(1960, 1, 1), datetime.date(2039, 12, 31)),
    st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%A, %d %B %Y", "%b %d, %Y", "%d-%b-%y", "%Y-%m-%d", "%d%b%Y"]),
)
def test_a_formatted_date_reads_back(day, layout):
    assert read_date(day.strftime(layout)).day_first == day.isoformat()


PIECES = "0 1 12 2024 1/2 ² ½ ٣ 四 . , - : / ( ) ' $ % a and of point oh half million twenty first may pm to past c th"


@settings(derandomize=True, deadline=None, max_examples=1500)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", " ", " "]), max_size=7), st.sampled_from(["", " "]))
def test_any_text_is_read_or_declined(pieces, space):
    text = space.join(pieces)
    assert len(read_date(text).day_first) in (0, 4, 7, 10)
    assert len(read_time(text)) in (0, 5, 8)
    assert abs(read_percentage(text) or 0) < 1e99
    assert abs((read_money(text) or [0])[0]) < 1e99

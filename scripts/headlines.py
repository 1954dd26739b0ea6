"""Copy figures from docs/benchmarks.md into the README and the table of models. A test checks that they are current.

python -m scripts.headlines
"""

import re
from pathlib import Path

from scripts.tables import put_table

ROOT = Path(__file__).parents[1]
_TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)


def figure(row: str, column: str) -> str:
    """Return the one cell of the benchmarks that has this heading, in a row that starts with these cells."""
    found = []
    for table in _TABLE.findall((ROOT / "docs" / "benchmarks.md").read_text("utf-8")):
        heading, *lines = table.splitlines()
        rows = [
            dict(zip(_cells(heading), _cells(line), strict=True)) for line in lines if line.startswith(f"| {row} |")
        ]
        found += [cells[column] for cells in rows if column in cells]
    if len(found) != 1:
        raise LookupError(f"The benchmarks have {len(found)} cells in the row {row!r} and the column {column!r}.")
    return found[0]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def _numbers(row: str, column: str) -> list[float]:
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,.]*", figure(row, column))]


def _score(row: str, column: str) -> str:
    return f"{_numbers(row, column)[0]:.1f}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.10g}"


def _tokens_a_second(job: str) -> str:
    return _rounded(1e9 / _numbers(job, "Ours")[0])


def _training_time(job: str) -> str:
    return f"{_rounded(_numbers(job, 'Ours')[0] / 1000)} s for 205,000 tokens"


def ready_made() -> list[list[str]]:
    rows = [["Model", "News", "Court judgments", "Our business text", "Tokens a second"]]
    for name in "en-ner", "spaCy en_core_web_trf", "dslim/bert-base-NER", "spaCy en_core_web_lg":
        business = ["not measured"] * 2
        if name in ("en-ner", "spaCy en_core_web_trf"):
            business = [figure(name, "Judgments"), figure(f"{name} | test", "Names")]
        rows.append([name, figure(name, "F1"), *business, figure(name, "Tokens a second")])
    return rows


def trained() -> list[list[str]]:
    corpora = {"English parts of speech": "en_ewt", "Croatian entities": "hr_set", "Biomedical entities": "bc5cdr"}
    kinds = {
        "Our neural model": "**Neural**, `--dev --vectors`",
        "Our CRF": "**CRF**",
        "CRFsuite": "CRFsuite",
        "Our HMM": "**HMM**",
        "NLTK's TnT": "NLTK's TnT",
    }
    rows = [[name, *(_score(row, corpus) for corpus in corpora.values())] for name, row in kinds.items()]
    return [["Model", *corpora], *rows]


def speeds() -> list[list[str]]:
    jobs = [
        ("Training a CRF", "CRFsuite", "CRF, hr_set"),
        ("Tagging with a CRF", "CRFsuite", "CRF, 9 tags, all corpora"),
        ("Tagging with an HMM of 17 tags", "rustling", "HMM, 17 tags, all corpora"),
        ("Tagging with an HMM of 9 tags", "rustling", "HMM, 9 tags, all corpora"),
        ("Redacting text", "Presidio", "News"),
    ]
    rows = [[job, peer, figure(row, "As fast")] for job, peer, row in jobs]
    return [["Job", "The fastest peer that we know", "Our speed, against the peer's"], *rows]


def models() -> list[list[str]]:
    teacher_f1, teacher_seconds = _numbers("The transformer", "bc5cdr, 300 sentences")
    student_f1, student_seconds = _numbers("Its student", "bc5cdr, 300 sentences")
    crf_speed = _tokens_a_second("CRF, 9 tags, all corpora")
    neural_speed = _tokens_a_second("A neural model of bc5cdr, many raw texts")
    return [
        ["Labelled sentences", "Choose", "F1", "Training time", "Tokens a second"],
        [
            "None, and you want English names, dates and amounts",
            "[The built-in `en-ner`](guides/documents-to-table.md)",
            f"{figure('en-ner', 'F1')} on news, {figure('en-ner', 'Judgments')} on court judgments",
            "None",
            _rounded(_numbers("en-ner", "Tokens a second")[0]),
        ],
        [
            "None, but you have a list of 200 common terms",
            "[A student of the list](guides/your-own-types.md#1-make-a-first-model)",
            figure("bc5cdr, the commonest", "Distilled from rules"),
            "Seconds",
            crf_speed,
        ],
        [
            "None, but you have an LLM",
            "[A student of the LLM](reference/distilling.md#an-llm-as-the-teacher)",
            figure("Its student, through an encoder", "F1"),
            "Minutes, and 500 requests",
            neural_speed,
        ],
        [
            "100, and that list",
            "[A student of both](guides/your-own-types.md#3-train-on-your-corrections)",
            figure("bc5cdr, the commonest", "From both"),
            "Seconds",
            crf_speed,
        ],
        [
            "300, and unlabelled text",
            "[A student of a transformer](reference/distilling.md#an-encoder-as-the-teacher)",
            f"{student_f1:.1f}",
            f"{_rounded(teacher_seconds + student_seconds)} s",
            neural_speed,
        ],
        [
            "300, and no other text",
            "[A transformer](reference/training.md#the-transformer)",
            f"{teacher_f1:.1f}",
            f"{_rounded(teacher_seconds)} s",
            f"{_rounded(_numbers('dslim/bert-base-NER', 'Tokens a second')[0])} or more",
        ],
        [
            "4,560, and speed matters most",
            "[The HMM](reference/training.md#the-hmm)",
            _score("**HMM**", "bc5cdr"),
            _training_time("HMM, en_ewt"),
            _tokens_a_second("HMM, 9 tags, all corpora"),
        ],
        [
            "4,560",
            "[The CRF](reference/training.md#the-crf)",
            _score("**CRF**", "bc5cdr"),
            _training_time("CRF, en_ewt"),
            crf_speed,
        ],
        [
            "4,560, and word vectors",
            "[The neural model](reference/training.md#the-neural-model)",
            _score("**Neural**, `--dev --vectors`", "bc5cdr"),
            _training_time("Training the neural model on en_ewt's 205,000 tokens"),
            neural_speed,
        ],
    ]


TABLES = {"README.md": [ready_made, trained, speeds], "docs/choosing-a-model.md": [models]}


def write(root: Path) -> None:
    for page, tables in TABLES.items():
        for table in tables:
            put_table(root / page, table.__name__, table())


if __name__ == "__main__":
    write(ROOT)

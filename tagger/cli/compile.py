"""numba compiles a kernel when it first runs, so `tagger compile` runs each kind of job on a few sentences."""

import io
import logging
import shlex
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from tagger.runtime.errors import InputError
from tagger.runtime.notices import log, progress

EXAMPLE = "tagger compile"

_TEXT = "Mira Novak (mira@example.org) flew to Porto.[1] Novak’s tr\u00adip to 北京 took\ntwo days."
_FILES = {
    "notes.txt": _TEXT,
    "notes.md": f"# Notes\n\n*{_TEXT}*",
    "notes.html": f"<p>{_TEXT} &amp; <a href='x'>more</a></p>",
    "notes.csv": f'id,text\n1,"{_TEXT}"\n2,"""{_TEXT}"""\n',
    "notes.jsonl": '{"id": 1, "text": "Mira flew to Porto."}\n',
    "names.conll": "".join(f"# {i}\nMira\tB-PER\nsaw\tO\n{i}\tO\nin\tO\nPorto\tB-LOC\n.\tO\n\n" for i in range(250)),
    "habits.conll": "".join(f"Dr.\tA\nMira\tB\nvit\tA\nl'\tA\nart\tA\n{i}\tB\n.\tA\n\n" for i in range(50)),
    "unspaced.conll": "".join(f"北京\tA\n很\tB\n漂亮\tB\n{i}\tA\n。\tB\n\n" for i in range(50)),
    "many.conll": "".join(f"w{i % 97}\tT{i % 70}\n" + "\n" * (i % 9 == 8) for i in range(900)),
    "padded.csv": "word , tag\nMira , B-PER\nsaw , O\n",
    "table.vec": "Mira 1 2\nPorto 2 1\nsaw 0 3\n",
    "rules.toml": '[CITY]\nterms = ["porto"]\npatterns = ["\\\\bNov"]\n',
}
_COMMANDS = """
    tag en-ner notes.txt notes.md notes.html notes.csv names.conll -o out.jsonl --marginals --n-best 2
    tag en-ner notes.csv -o out.parquet --min-confidence 0.3 --rules pii
    tag en-ner notes.txt -o out.csv --rules rules.toml --decoder marginal
    tag en-pos notes.txt -o out.conllu
    inspect padded.csv
    convert names.conll names.jsonl
    train names.jsonl -o hmm.model --order 2 --unlabeled notes.txt
    train habits.conll -o habits.model
    tag habits.model notes.txt -o out.conll
    train unspaced.conll -o unspaced.model
    tag unspaced.model notes.txt -o out.conll
    train many.conll -o many.model
    tag many.model notes.txt -o out.conll
    train names.conll -o crf.model --model crf --vectors table.vec
    train names.conll -o neural.model --model neural --vectors table.vec --network-weight 0.5 --epochs 2
    evaluate hmm.model names.conll --raw
    evaluate neural.model names.conll
    redact en-ner notes.txt notes.html notes.csv notes.jsonl --output-dir redacted
    suggest en-ner notes.txt -n 1 -o tasks.json
    explain crf.model 'Mira saw Porto.'
    distill rules.toml notes.txt --train names.conll -o student.model
"""


def compile_command(context: typer.Context) -> None:
    """Compile everything ahead of time, as when building a container."""
    from tagger.runtime.cache import cache_root

    if (root := cache_root()) is None:
        raise InputError("the cache folder cannot be written; name another in the variable NUMBA_CACHE_DIR")
    log.info("Compiling into %s. This takes up to a minute or two.", root)
    log.setLevel(logging.ERROR)  # So little data would draw warnings.
    commands = [shlex.split(line) for line in _COMMANDS.strip().splitlines()]
    with TemporaryDirectory() as folder, chdir(folder), progress("Compiling", len(commands) + 1) as advance:
        for name, text in _FILES.items():
            Path(name).write_text(text, "utf-8")
        for name, *arguments in commands:
            command = context.find_root().command.commands[name]  # type: ignore[attr-defined]
            with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")):
                command.invoke(command.make_context(name, arguments))
            advance(1)
        _run_what_only_python_can()


def _run_what_only_python_can() -> None:
    import numpy as np
    import pyarrow as pa

    from tagger import HMM, load, markov
    from tagger.data.strings import Strings
    from tagger.features.vectors.floret import HashedNgrams
    from tagger.features.vectors.summing import QuantisedRows
    from tagger.features.vectors.table import VectorTable

    sentences = [["Mira", "saw", "Porto"]]
    hmm = HMM().fit("names.conll")
    for model in hmm, load("crf.model"):
        model.predict(sentences)
        model.predict(pa.array(sentences))
        model.predict_marginals(sentences)
        model.tag([_TEXT, _TEXT]).to_arrow()
    online = hmm.online(lag=1)
    for word in sentences[0]:
        online.push(word)
    online.finish()
    for dtype in np.int8, np.float32:
        floret = VectorTable(HashedNgrams(1, 2, 1, 0, ord("<"), ord(">")), QuantisedRows(np.ones((2, 2), dtype), 1.0))
        floret.vectors(Strings.from_list(sentences[0]), spelling=np.zeros(0))
    samples = np.random.default_rng(0).integers(9, size=200)
    for kind in markov.CategoricalHMM, markov.GaussianHMM:
        fitted = kind(2, n_iter=1, random_state=0).fit(samples)
        fitted.predict(samples)
        fitted.predict_proba(samples)
        fitted.sample(2)
    markov.KalmanFilter(transition_matrices=[[1]], observation_matrices=[[1]]).smooth(samples)

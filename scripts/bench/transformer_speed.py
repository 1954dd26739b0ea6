"""Our fine-tuning and tagging beside those of `transformers`, in processor time on one core.

    python -m scripts.bench.transformer_speed DATA tagging [MODEL]
    python -m scripts.bench.transformer_speed DATA trainer [float32|bfloat16]
    python -m scripts.bench.transformer_speed DATA ours [float32|bfloat16] [EPOCHS]

To imitate a processor without 16 bits, set ONEDNN_MAX_CPU_ISA=AVX2, ATEN_CPU_CAPABILITY=avx2 and
MKL_ENABLE_INSTRUCTIONS=AVX2. `trainer` needs accelerate, and is to be compared with `ours`; both learn skills-200.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers

import tagger
from scripts.bench.corpora import articles
from tagger.models.external.hardware import has_bfloat16

_BASE = "FacebookAI/roberta-base"
_TIMED_ARTICLES, _COMPARED_ARTICLES = 6, 24


def tagging(data: Path, name: str = "dslim/bert-base-NER") -> None:
    """Time raw sentences in turns, and count the entities that differ from those found in 32 bits."""
    sentences = articles(data, "test")
    ours, pipeline = tagger.load(f"hf:{name}"), transformers.pipeline("token-classification", name)
    sides = {"seqtagger": ours.tag, "pipeline": pipeline}
    seconds = dict.fromkeys(sides, 0.0)
    for tag in sides.values():
        tag(sentences[-1][:3])
    for first in range(0, _TIMED_ARTICLES, 3):
        texts = [text for article in sentences[first : first + 3] for text in article]
        for side, tag in sides.items():
            started = time.process_time()
            tag(texts)
            seconds[side] += time.process_time() - started
    tokens = sum(len(text.split()) for article in sentences[:_TIMED_ARTICLES] for text in article)
    for side, spent in seconds.items():
        print(f"{side}: {tokens / spent:,.0f} words a second, {seconds['pipeline'] / spent:.2f}x")
    if has_bfloat16():
        texts = [text for article in sentences[:_COMPARED_ARTICLES] for text in article]
        found, exact = (entities(model, texts) for model in (ours, tagger.load(f"hf:{name}+float32")))
        print(f"Of {len(exact):,} entities in 32 bits, 16 bits lose {len(exact - found)} and add {len(found - exact)}.")


def entities(model: tagger.Tagger, texts: list[str]) -> set[tuple[int, int, int, str]]:
    documents = enumerate(model.tag(texts))
    return {(i, entity.start, entity.end, entity.label) for i, document in documents for entity in document.entities}


def trainer(data: Path, precision: str = "float32") -> None:
    """Fine-tune with the defaults of `Trainer`, which its token-classification example keeps, and score on `test`."""
    corpus = tagger.read(data / "few_labels" / "skills-200.conll")
    labels = list(corpus.tag_set.names)
    tokenizer = transformers.AutoTokenizer.from_pretrained(_BASE, add_prefix_space=True)
    network = transformers.AutoModelForTokenClassification.from_pretrained(_BASE, id2label=dict(enumerate(labels)))
    examples = []
    for words, tags in zip(corpus.sentences, corpus.tags, strict=True):
        inputs = tokenizer(words, is_split_into_words=True, truncation=True)
        owners = inputs.word_ids()
        firsts = [None if word == before else word for before, word in zip([None, *owners], owners, strict=False)]
        examples.append({**inputs, "labels": [-100 if word is None else labels.index(tags[word]) for word in firsts]})
    with TemporaryDirectory() as folder:
        settings = transformers.TrainingArguments(
            folder, bf16=precision == "bfloat16", use_cpu=True, save_strategy="no", report_to="none", disable_tqdm=True
        )
        collator = transformers.DataCollatorForTokenClassification(tokenizer)
        started = time.process_time()
        transformers.Trainer(network, settings, collator, examples).train()
        print(f"Trainer: {time.process_time() - started:.0f} s", flush=True)
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        print(f"F1 {100 * tagger.load(folder).score(data / 'skills' / 'test.conll'):.1f}")


def fine_tuning(data: Path, precision: str = "float32", epochs: str = "4") -> None:
    """Fine-tune for fewer epochs than the default, to find when the F1 of `Trainer` is reached."""
    model = tagger.Transformer(base=f"hf:{_BASE}+{precision}", epochs=int(epochs))
    started = time.process_time()
    model.fit(data / "few_labels" / "skills-200.conll")
    print(f"seqtagger: {time.process_time() - started:.0f} s for {epochs} epochs", flush=True)
    print(f"F1 {100 * model.score(data / 'skills' / 'test.conll'):.1f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    torch.set_num_threads(1)
    {"tagging": tagging, "trainer": trainer, "ours": fine_tuning}[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:])

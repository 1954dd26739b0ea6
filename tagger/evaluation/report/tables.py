"""What the text report and the page both say is chosen and worded here."""

from collections.abc import Callable
from typing import NamedTuple

from tagger.corpus.corpus import format_count, format_names
from tagger.corpus.matching import ConfusionCell
from tagger.evaluation.metrics import Scores
from tagger.evaluation.mistakes import Mention
from tagger.evaluation.result import Evaluation

MAX_TYPES = 50


class Figure(NamedTuple):
    name: str
    value: str
    note: str = ""


class Confusion(NamedTuple):
    """Gold types run down and predicted types across. The spans that have no match on the other side come last."""

    rows: list[str]
    columns: list[str]
    cells: list[list[tuple[ConfusionCell, int] | None]]
    left_out: int
    """There was no room for this many types."""


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def interval(result: Evaluation) -> str:
    return " to ".join(map(percent, result.interval)) if result.interval else ""


def size(result: Evaluation) -> str:
    sizes = [format_count(result.sentences, "sentence"), format_count(result.tokens, "token")]
    entities = f"{result.overall.gold:,} {'entity' if result.overall.gold == 1 else 'entities'}"
    return ", ".join(sizes + [entities] * result.of_entities)


def capitalised(name: str) -> str:
    return name[0].upper() + name[1:]


def kind_name(result: Evaluation, kind: str) -> str:
    return "wrong tag" if kind == "wrong_type" and not result.of_entities else kind.replace("_", " ")


def figures(result: Evaluation) -> list[Figure]:
    """Return the headline, and then every other overall figure that applies."""
    name, value = result.headline
    note = f"95% interval {interval(result)}" if result.interval else "too few sentences for an interval"
    shown = [Figure(capitalised(name), percent(value), note)]
    if result.shared_f1 is not None:
        shown.append(Figure("Shared types' F1", percent(result.shared_f1), format_names(result.shared_types or [])))
    fractions = {
        "Precision": result.precision,
        "Recall": result.recall,
        "Default F1" if result.strict else "Strict F1": result.default_f1 if result.strict else result.strict_f1,
        "Token accuracy": result.accuracy if result.of_entities else None,
        "Token F1": result.token_f1,
        "Sentence F1": result.sentence_f1,
    }
    shown += [Figure(name, percent(value)) for name, value in fractions.items() if value is not None]
    if not result.of_entities:
        words = {"Known words": result.seen, "Unknown words": result.unseen}
        shown += [Figure(name, percent(s.recall), f"of {s.gold:,} tokens") for name, s in words.items() if s and s.gold]
    if result.invalid_tags is not None:
        shown.append(Figure("Invalid tags", f"{result.invalid_tags:,}"))
    if result.reliability:
        shown.append(Figure("Calibration error", f"{result.calibration_error:.3f}", "0 is best"))
    return shown


def caveats(result: Evaluation) -> list[str]:
    """Return what a reader must know before quoting the figures."""
    groups = {
        "Only these types are scored": result.types,
        "Types that only the model has": result.model_only_types,
        "Types that only the corpus has": result.corpus_only_types,
    }
    lines = [f"{heading}: {format_names(types, MAX_TYPES)}." for heading, types in groups.items() if types]
    if result.overlaps_training:
        lines.append(f"The model was trained on {result.trained_share:.0%} of these sentences.")
    return lines


def by_type(result: Evaluation) -> dict[str, Scores]:
    return {name: result.by_type[name] for name in _top_types(result, MAX_TYPES, lambda scores: scores.gold)}


def seen_and_unseen(result: Evaluation) -> dict[str, Scores]:
    if not (result.of_entities and result.seen and result.unseen):
        return {}
    return {"Seen in training": result.seen, "Unseen": result.unseen}


def score_cells(scores: Scores) -> list[str]:
    return [*map(percent, scores[:3]), f"{scores.gold:,}", f"{scores.predicted:,}"]


def confusion(result: Evaluation, most: int) -> Confusion:
    """Return the confusion matrix of the types with the most mistakes."""
    types = _top_types(result, most, lambda s: s.gold * (1 - s.recall) + s.predicted * (1 - s.precision))
    across, down = (
        [kind for kind in ("wrong_boundary", lone) if result.errors[kind]] for lone in ("missed", "spurious")
    )

    def counted(outcome: str, gold: str | None, predicted: str | None) -> tuple[ConfusionCell, int] | None:
        cell = ConfusionCell(outcome, gold, predicted)
        return (cell, result.confusion.get(cell, 0)) if gold or predicted else None

    cells = [
        [counted("correct" if gold == predicted else "wrong_type", gold, predicted) for predicted in types]
        + [counted(kind, gold, None) for kind in across]
        for gold in types
    ]
    cells += [[counted(kind, None, predicted) for predicted in [*types, *[None] * len(across)]] for kind in down]
    rows, columns = (types + [kind_name(result, kind) for kind in kinds] for kinds in (down, across))
    return Confusion(rows, columns, cells, len(result.by_type) - len(types))


def _top_types(result: Evaluation, most: int, weight: Callable[[Scores], float]) -> list[str]:
    return sorted(sorted(result.by_type, key=lambda name: -weight(result.by_type[name]))[:most])


def segments(context: str, mentions: list[Mention]) -> list[tuple[str, str | None]]:
    """Return the context as runs of text, each with its label or None."""
    runs: list[tuple[str, str | None]] = []
    at = 0
    for mention in mentions:
        runs += [(context[at : mention.start], None), (mention.text, mention.label)]
        at = mention.end
    return [*runs, (context[at:], None)]

"""This module writes results as plain text, for a terminal."""

from collections.abc import Sequence

from tagger.evaluation.mistakes import Mention, Mistake
from tagger.evaluation.report import tables
from tagger.evaluation.result import Evaluation
from tagger.runtime.notices import printable

_MAX_CONFUSION_TYPES = 8
_CONFUSIONS = 8
_MISTAKES = 5
_SCREEN_COLUMNS = 80


def text_report(*results: Evaluation) -> str:
    """Return a report of one of the `results` in full, or of several systems side by side."""
    first = results[0]
    title = [f"{', '.join(first.sources)}: {tables.size(first)}", *tables.caveats(first)]
    if len(results) > 1:
        sections = [title, _systems(results), [each.verdict or "" for each in results[1:]], _f1_by_type(results)]
    else:
        figures = aligned([[*figure] for figure in tables.figures(first)], left=(0, 2))
        sections = [title, figures, _by_type(first), _confusion(first), _mistakes(first)]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def aligned(rows: list[list[str]], left: tuple[int, ...] = (0,)) -> list[str]:
    """Return lines with the cells aligned, to the right unless their column is in `left`."""
    from rich.cells import cell_len

    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column in left else room + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def _systems(results: Sequence[Evaluation]) -> list[str]:
    headline, *others = (figure.name for figure in tables.figures(results[0]))
    rows = [["", "System", headline, "95% interval", *others]]
    for number, result in enumerate(results, 1):
        value, *values = (figure.value for figure in tables.figures(result))
        rows.append([f"#{number}", result.file or "", value, tables.interval(result), *values])
    return aligned(rows, left=(0, 1))


def _f1_by_type(results: Sequence[Evaluation]) -> list[str]:
    rows = [["F1 by type", *(f"#{number + 1}" for number in range(len(results)))]]
    for name in sorted({name for result in results for name in tables.by_type(result)}):
        rows.append([name, *(tables.percent(r.by_type[name].f1) if name in r.by_type else "" for r in results)])
    rows.append([""] * len(rows[0]))
    for kind in results[0].errors:
        if any(counts := [result.errors[kind] for result in results]):
            rows.append([tables.capitalised(tables.kind_name(results[0], kind)), *(f"{n:,}" for n in counts)])
    return aligned(rows)


def _by_type(result: Evaluation) -> list[str]:
    groups = [*tables.by_type(result).items(), *tables.seen_and_unseen(result).items()]
    header = ["Type" if result.of_entities else "Tag", "Precision", "Recall", "F1", "Gold", "Predicted"]
    lines = aligned([header, *([name, *tables.score_cells(scores)] for name, scores in groups)])
    if len(result.by_type) > tables.MAX_TYPES:
        lines.append(f"These are the {tables.MAX_TYPES} commonest of {len(result.by_type):,}; the JSON has them all.")
    return lines if result.by_type else []


def _confusion(result: Evaluation) -> list[str]:
    counts = [f"{count:,} {tables.kind_name(result, kind)}" for kind, count in result.errors.items() if count]
    if not counts:
        return ["No mistakes."]
    if len(result.by_type) <= _MAX_CONFUSION_TYPES:
        table = tables.confusion(result, _MAX_CONFUSION_TYPES)
        cells = ([f"{cell[1]:,}" if cell else "" for cell in row] for row in table.cells)
        rows = [
            ["Gold \\ predicted", *table.columns],
            *([name, *row] for name, row in zip(table.rows, cells, strict=True)),
        ]
        if len(aligned(rows)[0]) > _SCREEN_COLUMNS:  # Numbering the types keeps the rows from wrapping.
            for number, name in enumerate(sorted(result.by_type), 1):
                rows[0][number], rows[number][0] = f"({number})", f"({number}) {name}"
    else:
        swaps = [(cell, count) for cell, count in result.confusion.items() if cell.outcome == "wrong_type"]
        commonest = sorted(swaps, key=lambda swap: -swap[1])[:_CONFUSIONS]
        rows = [[f"{cell.gold} taken for {cell.predicted}", f"{count:,}"] for cell, count in commonest]
    return [f"Mistakes: {', '.join(counts)}", *aligned(rows)]


def _mistakes(result: Evaluation) -> list[str]:
    lines = []
    for mistake in result.mistakes(_MISTAKES):
        confidence = "" if mistake.confidence is None else f", confidence {mistake.confidence:.2f}"
        lines += [
            f"{mistake.file}:{mistake.line}: {tables.kind_name(result, mistake.kind)}{confidence}",
            f"  gold       {_bracketed(mistake.context, mistake.gold)}",
            f"  predicted  {_bracketed(mistake.context, mistake.predicted)}",
        ]
    return lines and ["The most confident mistakes:" if result.reliability else "The first mistakes:", *lines]


def _bracketed(context: str, mentions: list[Mention], labelled: bool = True) -> str:
    runs = tables.segments(context, mentions)
    return "".join(f"[{text}]{label * labelled}" if label else text for text, label in runs)


def audit_report(suspects: list[Mistake]) -> str:
    """Return a line for each of the `suspects` that `audit` found."""
    rows = [["Place", "Doubt", "Labelled", "Suggested", "Context"]]
    for each in suspects:
        labels = [" ".join(mention.label for mention in side) or "O" for side in (each.gold, each.predicted)]
        context = _bracketed(each.context, each.gold or each.predicted, labelled=False)
        if each.kind == "wrong_boundary":
            context += "  -> " + " ".join(f"[{mention.text}]" for mention in each.predicted)
        rows.append([f"{each.file}:{each.line}", f"{each.confidence:.3f}", *labels, context])
    return "\n".join(aligned(rows, left=(0, 2, 3, 4)))

"""This module writes results as one self-contained page. The template escapes every value."""

from importlib.resources import files

from tagger.evaluation.mistakes import Mistake
from tagger.evaluation.report import tables
from tagger.evaluation.result import Evaluation
from tagger.formats.prose import pages

_MAX_MISTAKES = 4000
_MAX_CONFUSION_TYPES = 20


def html_report(*results: Evaluation, title: str | None = None) -> str:
    """Return a page under `title` for one of the `results`, or for several systems with a tab for each."""
    import jinja2

    template, style, script = (
        files(__package__).joinpath(f"page.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js")
    )
    title = title or f"Scores on {', '.join(results[0].sources)}"
    templates = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["count"] = "{:,}".format
    body = templates.from_string(template).render(
        title=title,
        results=results,
        script=script,
        tables=tables,
        html=pages,
        hues=pages.hues(label for result in results for label in result.by_type),
        listed=_listed,
        max_confusion_types=_MAX_CONFUSION_TYPES,
    )
    return pages.page(title, body, style)


def _listed(result: Evaluation) -> list[Mistake]:
    """Return the mistakes that the page has room for. Each kind has a share, as missed ones have no confidence."""
    kinds = [kind for kind, count in result.errors.items() if count]
    mistakes = [mistake for kind in kinds for mistake in result.mistakes(_MAX_MISTAKES // len(kinds), kind)]
    return sorted(mistakes, key=lambda mistake: (-(mistake.confidence or 0), mistake.file, mistake.line))

"""Which of a source's tag columns is the gold one, and which a system's.

A tagged file holds both, so the column that fits a model best is often the model's own. Order tells them apart:
predictions are written after what was there. A column that the user named is always taken.
"""

import re
from contextlib import suppress

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.corpus import Corpus, format_names
from tagger.data.tag_set import TagSet
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log

_PREDICTIONS_NAME = re.compile(r"pred(icted|ictions?|s)?(?![a-z]).*", re.IGNORECASE)


def gold_layer(corpus: Corpus, tag_set: TagSet) -> Corpus:
    """Return the corpus under its main column if that fits the tag set, or else under the first column that does."""
    if not corpus.layers:
        layers = [corpus]
    else:
        layers = [layer for layer in _readable_layers(corpus) if not _is_named_as_predictions(layer)]
    fitting = _fitting(layers, tag_set)
    remedy = f"use a corpus with the model's tag set, or name its column with {option('tag_column')}"
    if not layers:
        message = f"column {corpus.column} holds predictions, and there are no gold tags; {remedy}"
        raise InputError(message, corpus.sources[0])
    mismatch = (
        f"the tags ({format_names(corpus.tags.names)}) do not match the model's ({format_names(list(tag_set.names))})"
    )
    if not fitting:
        raise InputError(f"{mismatch}; {remedy}", corpus.sources[0])

    chosen = next((layer for layer in fitting if layer.column == corpus.column), fitting[0])
    if len(fitting) > 1 or chosen.column != corpus.column:
        others = [str(layer.column) for layer in fitting if layer is not chosen]
        also = f" ({option('tag_column')} takes another that fits: {format_names(others)})" if others else ""
        log.info(f"{corpus.sources[0]}: taking the tags from column {chosen.column}, which fits the model{also}.")
    return chosen


def scored_layer(corpus: Corpus, tag_set: TagSet) -> Corpus:
    """Return `gold_layer`, unless it may as well be predictions that were added to sparser gold tags."""
    gold = gold_layer(corpus, tag_set)
    if len(gold.layers) < 2 or not str(gold.column).isdecimal():
        return gold
    first = _fitting(_readable_layers(corpus), tag_set)[0]
    if first.column != gold.column:
        cause = f"columns {first.column} and {gold.column} could each hold the gold tags"
        raise InputError(f"{cause}; choose with {option('tag_column')}", corpus.sources[0])
    return gold


def gold_and_predicted(gold: Corpus, system: Corpus, may_change_gold: bool) -> tuple[Corpus, Corpus]:
    """Return the two layers to compare. Many systems copy the gold file's columns, and those are not their answers.

    Where the system's own column is for another of the gold file's layers, that layer is the gold one.
    """
    gold_layers = _readable_layers(gold)
    layers = _readable_layers(system) if system.layers else [system]
    added = _without_copies(layers, gold_layers) if len(system.layers) > 1 else layers
    candidates = [gold, *gold_layers] if gold.layers and may_change_gold else [gold]
    for candidate in candidates:
        if fitting := _fitting(added, candidate.tag_set):
            peers = [layer.column for layer in _fitting(gold_layers, candidate.tag_set)]
            if len(fitting) == len(peers) > 1:  # an answer for each of several nested layers
                chosen = fitting[peers.index(candidate.column) if candidate.column in peers else 0]
            elif len(added) < len(layers):
                chosen = fitting[-1]
            else:
                chosen = next((layer for layer in fitting if layer.column == system.column), fitting[-1])
            break
    else:
        candidate = gold
        chosen = _unfitting_or_copied(gold, system, layers, added)

    if candidate is not gold:
        log.info(f"{gold.sources[0]}: taking the gold tags from column {candidate.column}, which was predicted.")
    if len(layers) > 1:
        log.info(f"{system.sources[0]}: taking the predictions from column {chosen.column}.")
    is_added = len(layers) > 1 and chosen.column in [layer.column for layer in added]
    if system.layers and not is_added and _same_tags(chosen, candidate):
        log.warning(
            f"{system.sources[0]}: column {chosen.column} is the same as the gold one. "
            f"If it is a copy, name the predictions' column with {option('predicted_column')}."
        )
    return candidate, chosen


def lone_file_layers(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Return the gold and the predicted layer of a file that holds both. As for conlleval, predictions come last."""
    source = corpus.sources[0]
    remedy = f"name the two with {option('tag_column')} and {option('predicted_column')}"
    if len(corpus.layers) > 1:
        predicted = corpus.with_layer(corpus.layers[-1])
        earlier = [layer for layer in _readable_layers(corpus)[:-1] if not _is_named_as_predictions(layer)]
        golds = [layer for layer in earlier if _fitting([predicted], layer.tag_set)]
        if len(golds) > 1 and not predicted.tag_set.has_spans and not str(predicted.column).isdecimal():
            golds = [layer for layer in golds if layer.column == corpus.column] or golds
        if len(golds) > 1:  # tagged twice, perhaps
            names = format_names([str(layer.column) for layer in golds])
            raise InputError(f"columns {names} could each be gold for column {predicted.column}; {remedy}", source)
        if golds:
            log.info(f"{source}: scoring column {predicted.column} against column {golds[0].column}.")
            return golds[0], predicted.respelled_as(golds[0].tag_set)
    message = "a lone file needs a column of gold tags, and the predicted ones last; else give a PREDICTED file too"
    raise InputError(message, source)


def _unfitting_or_copied(gold: Corpus, system: Corpus, layers: list[Corpus], added: list[Corpus]) -> Corpus:
    """Return a layer where none that the system added fits. A copy counts only if it wrote nothing after that."""
    copies = _fitting([layer for layer in layers if layer not in added], gold.tag_set)
    if copies and system.layers[-1] != layers[-1].column:
        system.with_layer(system.layers[-1])  # raises what is wrong with it
    if copies and layers[-1] not in added:
        return next((layer for layer in copies if _same_tags(layer, gold)), copies[0])
    own = added[-1] if added else system
    message = f"the tags ({format_names(own.tags.names)}) do not match the gold ones ({format_names(gold.tags.names)})"
    if not (gold.tag_set.has_spans and own.tag_set.has_spans):
        remedy = f"name the predictions' column with {option('predicted_column')}"
        raise InputError(f"{message}; {remedy}", system.sources[0])
    log.warning(f"{system.sources[0]}: {message}, so no entity is right.")
    return own


def _readable_layers(corpus: Corpus) -> list[Corpus]:
    """Return the corpus under each tag column that can be read, in the source's order, even if the user named one."""
    names = corpus.layers
    if not names and corpus.open_layer and corpus.column:
        with suppress(InputError):  # a folder's files may name their columns differently
            names = corpus.with_layer(corpus.column).layers
    layers = []
    for name in names:
        with suppress(InputError):
            layers.append(corpus if name == corpus.column else corpus.with_layer(name))
    return layers if corpus in layers else [*layers, corpus]


def _without_copies(layers: list[Corpus], originals: list[Corpus]) -> list[Corpus]:
    """Remove one copy of each original, so that a perfect system's column is left."""
    rest = list(layers)
    for original in originals:
        if (copy := next((layer for layer in rest if _same_tags(layer, original)), None)) is not None:
            rest.remove(copy)
    return rest


def _is_named_as_predictions(layer: Corpus) -> bool:
    return bool(_PREDICTIONS_NAME.fullmatch(layer.column or ""))


def _fitting(layers: list[Corpus], tag_set: TagSet) -> list[Corpus]:
    """Return the layers that fit a tag set, in its spelling."""
    return [layer for layer in (each.respelled_as(tag_set) for each in layers) if _fits(layer, tag_set)]


def _fits(layer: Corpus, tag_set: TagSet) -> bool:
    """Return whether entities share a type, if both have any, or other tags cover half the tokens or half the set."""
    if layer.tag_set.has_spans != tag_set.has_spans:
        return False
    counts = schemes.tag_counts(layer.tags)
    if tag_set.has_spans:
        types = {name[2:] for name in counts if name.startswith("B-")}
        return not types or not tag_set.types or not types.isdisjoint(tag_set.types)
    shared = counts.keys() & set(tag_set.names)
    covered = sum(counts[name] for name in shared)
    return bool(shared) and (2 * covered >= sum(counts.values()) or 2 * len(shared) >= len(tag_set.names))


def _same_tags(layer: Corpus, other: Corpus) -> bool:
    return layer.tags.names == other.tags.names and np.array_equal(layer.tags.ids, other.tags.ids)

"""Inspect's figures, each rebuilt from the items' scores where it is their mean."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from leaderboard.reading.formats.logs import model
from leaderboard.reading.formats.logs.model import Figure, Log
from leaderboard.reading.refusal import quote, refusal

TOKENS = "tokens"
_WORTH = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_MEANS = ("accuracy", "mean")
_SPREAD = re.compile(r"(?:^|_)(?:stderr|std|var|ci)(?:$|_|\d)")

ByItem = dict[str, list[Any]]


@dataclass
class Scored:
    """The values that scorers gave."""

    epochs: dict[str, dict[str, dict[int, Any]]] = field(default_factory=dict)
    """By scorer, item and epoch."""
    reduced: dict[tuple[str, str | None], dict[str, Any]] = field(default_factory=dict)
    """By scorer and reducer, and then by item."""
    tokens: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """By item: for each epoch, what each model used."""

    def add(self, item: str, epoch: int, sample: dict[str, Any]) -> bool:
        """Returns whether the sample has a score. In the first versions it has one, with no name."""
        scores = sample.get("scores") or ({"": sample["score"]} if sample.get("score") else {})
        for scorer, score in scores.items():
            self.epochs.setdefault(scorer, {}).setdefault(item, {})[epoch] = score["value"]
        usage = sample.get("model_usage") or {}
        self.tokens.setdefault(item, []).append({name: each.get("total_tokens") for name, each in usage.items()})
        return bool(scores)

    def add_reduction(self, reduction: dict[str, Any]) -> None:
        values = {str(each["sample_id"]): each["value"] for each in reduction["samples"]}
        self.reduced[reduction["scorer"], reduction.get("reducer")] = values

    def values(self, scorer: str, reducer: str | None) -> ByItem:
        """Of a mean, each epoch's value is kept, so that pass@k can be asked for later."""
        if reducer in (None, "mean"):
            by_item = self.epochs.get(scorer) or self.epochs.get("", {})
            return {item: [epochs[at] for at in sorted(epochs)] for item, epochs in by_item.items()}
        return {item: [value] for item, value in self.reduced.get((scorer, reducer), {}).items()}


def add_figures(log: Log, scored: Scored, header: dict[str, Any]) -> None:
    results = header.get("results") or {}
    for reduction in results.get("sample_reductions") or ():
        scored.add_reduction(reduction)
    for score in _scores(results):
        _add_score(log, score, scored.values(score.get("scorer", score["name"]), score.get("reducer")))
    for item in log.items:
        used: list[Any] = [each.get(log.model or "") for each in scored.tokens[item.id]]
        if all(map(model.is_number, used)):
            item.scores[TOKENS] = list(map(float, used))
    if log.means and all(TOKENS in item.scores for item in log.items):
        log.figures.append(Figure(TOKENS, higher_is_better=False))


def _scores(results: dict[str, Any]) -> list[dict[str, Any]]:
    if "scores" not in results and results.get("scorer"):
        return [results["scorer"] | {"metrics": results["metrics"]}]
    headline = results.get("headline") or {}
    first = headline.get("score"), headline.get("reducer")
    return sorted(results.get("scores") or (), key=lambda score: (score["name"], score.get("reducer")) != first)


def _add_score(log: Log, score: dict[str, Any], values: ByItem) -> None:
    """One scorer under one reducer, or one key of a scorer that gives several values."""
    name, reducer = score["name"], None if score.get("reducer") == "mean" else score.get("reducer")
    values = {item: [_under(name, value) for value in each] for item, each in values.items()}
    metrics = {key: each["value"] for key, each in score["metrics"].items() if not _SPREAD.search(key)}
    if mean := _rebuilt(values, metrics):
        _add_mean(log, _unused(log, score, model.figure_name(name, reducer)), values)
    for key, value in metrics.items():
        if key != mean and model.is_number(value):
            log.figures.append(Figure(_unused(log, score, model.figure_name(name, reducer, key)), value=value))


def _under(key: str, value: Any) -> Any:
    return value.get(key, value) if isinstance(value, dict) else value


def _unused(log: Log, score: dict[str, Any], name: str) -> str:
    """Two scorers can have a key of the same name."""
    taken = {TOKENS, "id", *(figure.name for figure in log.figures)}
    return model.figure_name(score.get("scorer"), name) if name in taken else name


def _rebuilt(values: ByItem, metrics: dict[str, Any]) -> str | None:
    """The metric that is the mean of these values. One of another name may equal it only by chance."""
    numbers = {item: [_worth(value) for value in each if not _is_unscored(value)] for item, each in values.items()}
    named = [key for key in metrics if key.rpartition("/")[2] in _MEANS]
    if odd := [item for item, each in numbers.items() if None in each]:
        _refuse_words(values, odd, numbers if named else {})
        return None
    means = _item_means(numbers)
    return next((key for key in named if model.is_number(metrics[key]) and model.is_mean(metrics[key], means)), None)


def _item_means(numbers: ByItem) -> list[float]:
    return [fmean(each) for each in numbers.values() if each]


def _refuse_words(values: ByItem, odd: list[str], numbers: ByItem) -> None:
    """A few words among numbers are faults. Where most values are words or records, a metric knows what they mean."""
    if len(odd) < len(numbers) / 2:
        value = next(each for each in values[odd[0]] if _worth(each) is None and not _is_unscored(each))
        raise refusal(f"the sample {quote(odd[0])} has the score {quote(str(value))}, which is no number")


def _add_mean(log: Log, name: str, values: ByItem) -> None:
    log.figures.append(Figure(name))
    for item in log.items:
        given = values.get(item.id, [None])
        item.scores[name] = [worth for worth in map(_worth, given) if worth is not None]
        if len(item.scores[name]) < len(given):
            item.is_unscored = True


def _is_unscored(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _worth(value: Any) -> float | None:
    if isinstance(value, str):
        value = _WORTH.get(value, _WORTH.get(value.lower(), value))
        with suppress(ValueError):
            value = float(value)
    return float(value) if model.is_number(value) else None

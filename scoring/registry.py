"""From a spec, `name[:option=value,...]`, to a metric: the built-in ones and those that installed packages add."""

import inspect
import logging
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from scoring.errors import ScoringError, suggestion
from scoring.metrics import BUILT_IN
from scoring.options import Option
from scoring.protocol import Metric

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

PLUGIN_GROUP = "leaderboard.metrics"

_BUILT_IN = {kind.name: kind for kind in BUILT_IN}
_WITH_CUTOFF = {"ndcg": "ndcg", "map": "map", "mrr": "mrr"}
_WITH_CUTOFF |= {"pass": "pass_at"}
_WITH_CUTOFF |= {"p": "precision_at", "precision": "precision_at", "r": "recall_at", "recall": "recall_at"}
_OTHER_NAMES = {
    "rouge": "rouge1 rouge2 rougeL rougeLsum",
    **dict.fromkeys(("auc", "auroc", "aucroc", "roc"), "roc_auc"),
    **dict.fromkeys(("ap", "auprc", "prauc"), "average_precision"),
    **dict.fromkeys(("crossentropy", "nll"), "log_loss"),
    **dict.fromkeys(("conll", "seqeval", "entityf1", "nerf1"), "span_f1"),
    "acc": "accuracy",
    "chrf+": "chrf:word_order=1",
    **dict.fromkeys(("chrf++", "chrfpp", "chrf2++"), "chrf:word_order=2"),
    "cohenkappa": "kappa",
    "em": "exact_match",
    "mse": "rmse",
    "qwk": "kappa:weights=quadratic",
    "reciprank": "mrr",
    "squad": "exact_match token_f1",
}
Origin = Literal["built-in", "plug-in"]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MetricInfo:
    name: str
    title: str
    summary: str
    scale: tuple[float, float] | None
    higher_is_better: bool
    task_types: tuple[str, ...]
    options: tuple[Option, ...]


def metric(
    spec: str,
    *,
    language: str | None = None,
    gold_labels: bool = False,
    labels: Sequence[object] | None = None,
    origin: Origin | None = None,
    to_measure: bool = True,
    chosen: Mapping[str, str] | None = None,
) -> Metric:
    """Parse and check a spec.

    `language` is a default that the spec's own option overrides. With `gold_labels`, macro averages that name no
    labels run over those in the gold of the items being scored, so that every system is averaged over the same classes.
    `labels` are the classes in order: that of the columns of probabilities, or of grades from the lowest.
    `origin` settles a name that is both a plug-in's and a built-in metric's. By default the plug-in has it.
    With `to_measure=False` the metric is only for stored statistics, and what it measures with need not be installed.
    `chosen` are the options that `Metric.choose` gave for a whole test set. Its parts then choose none of their own.
    Those that the metric does not have are passed over.
    """
    if not isinstance(spec, str):
        raise ScoringError(f'a metric is named by a text such as "bleu:lowercase=true", not {type(spec).__name__}')
    name, _, rest = spec.partition(":")
    kind = _find(name.strip(), origin)
    given: dict[str, str] = {}
    for part in rest.split(",") if rest.strip() else ():
        option, _, value = (piece.strip() for piece in part.partition("="))
        if not option or not value:
            raise ScoringError(f'"{part}" in "{spec}" is not option=value; options are separated by commas')
        if option in given:
            raise ScoringError(f'"{spec}" gives {option} twice')
        given[option] = value
    own = {option.name for option in kind.options}
    defaults = {option: value for option, value in (chosen or {}).items() if option in own}
    made = kind(defaults | given, language=language, gold_labels=gold_labels, labels=labels)
    made.has_chosen = chosen is not None
    if to_measure:
        made.check_installed()
    return made


def catalogue() -> list[MetricInfo]:
    """Every metric there is. A plug-in that cannot be loaded is logged and left out."""
    kinds = dict(_BUILT_IN)
    for _, entry in sorted(_plugins().items()):
        try:
            kinds[entry.name] = _load(entry)
        except ScoringError as error:
            _log.warning("%s", error)
    return [
        MetricInfo(k.name, k.title, k.summary, k.scale, k.higher_is_better, k.task_types, k.options)
        for k in kinds.values()
    ]


def origin_of(metric: Metric) -> Origin:
    return "built-in" if type(metric) in BUILT_IN else "plug-in"


def _find(name: str, origin: Origin | None) -> type[Metric]:
    if name in _BUILT_IN and (origin == "built-in" or (origin is None and name not in _plugin_names(*sys.path))):
        return _BUILT_IN[name]
    plugins = _plugins()
    if name in plugins:
        return _load(plugins[name])
    if name not in _BUILT_IN:
        raise ScoringError(f'there is no metric "{name}"{_advice(name, [*_BUILT_IN, *plugins])}')
    if origin == "plug-in":
        raise ScoringError(f'the plug-in metric "{name}" is not installed, and the built-in one may score differently')
    return _BUILT_IN[name]


def _advice(name: str, known: list[str]) -> str:
    plain, _, cutoff = re.sub(r"[-_ ]", "", name.lower()).partition("@")
    if cutoff.isdecimal() and plain in _WITH_CUTOFF:
        return f'; did you mean "{_WITH_CUTOFF[plain]}:k={cutoff}"?'
    if plain in _OTHER_NAMES:
        return "; did you mean " + " or ".join(f'"{each}"' for each in _OTHER_NAMES[plain].split()) + "?"
    return suggestion(name, known)


def _plugins() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=PLUGIN_GROUP)}


@cache
def _plugin_names(*search_path: str) -> frozenset[str]:
    """Looking for plug-ins takes as long as scoring a system does."""
    return frozenset(_plugins())


def _load(entry: "EntryPoint") -> type[Metric]:
    broken = f'the plug-in metric "{entry.name}" ({entry.value}) cannot be used'
    try:
        kind = entry.load()
    except Exception as error:
        raise ScoringError(f"{broken}: {type(error).__name__}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, Metric)) or inspect.isabstract(kind):
        raise ScoringError(f"{broken}: it must be a subclass of scoring.Metric that implements measure")
    if getattr(kind, "name", None) != entry.name or not hasattr(kind, "title"):
        raise ScoringError(f'{broken}: its class must have name = "{entry.name}" and a title')
    return kind

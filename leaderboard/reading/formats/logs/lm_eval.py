"""lm-evaluation-harness: a file of results for each run, and one of samples for each of its tasks.

The samples have a row for each item and filter. Up to 0.4.2 they are one JSON list with no hashes, and only later
versions name a row's filter.
"""

import hashlib
import json
import re
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from leaderboard.reading.formats.logs import model
from leaderboard.reading.formats.logs.damage import naming_damage
from leaderboard.reading.formats.logs.model import Figure, Log, LogItem, Reading
from leaderboard.reading.formats.logs.stream import JsonStream
from leaderboard.reading.refusal import quote, refusal
from leaderboard.reading.upload import File

HARNESS = "lm-evaluation-harness"
SAMPLES_NAME = re.compile(r"samples_(?P<task>.+?)(?:_(?P<stamp>\d{4}-\d\d-\d\dT[\d:.-]+))?\.jsonl?")
_NO_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
_NO_METRICS |= {"doc_hash", "prompt_hash", "target_hash"}
# These give each item one number, and are no mean of those.
_NO_MEANS = ("median", "perplexity", "bypass")
_LOWER_IS_BETTER = re.compile("perplexity|bits_per_byte|brier|^[twc]er$")
# In the order in which the harness itself names a model by them.
_MODEL_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")

Values = dict[tuple[str, str], dict[str, Any]]
"""By metric and filter, and then by item."""


def is_samples(head: str) -> bool:
    return bool(re.search(r'"resps"\s*:\s*\[', head) and re.search(r'"doc_id"\s*:', head))


def is_results(head: str) -> bool:
    return bool(re.match(r'\s*\{\s*"results"\s*:\s*\{', head)) and bool(re.search(r'"configs?"|,none"|"alias"', head))


@dataclass(frozen=True)
class Results:
    document: dict[str, Any]

    @classmethod
    def read(cls, file: File, reading: Reading) -> "Results":
        with naming_damage(lambda: "in its results"), file.open() as stream:
            results = cls(JsonStream(stream, reading.limits).value())
            if not results.tasks:
                raise ValueError("they name no task")
            return results

    def _of_task(self, key: str, task: str) -> dict[str, Any]:
        return (self.document.get(key) or {}).get(task) or {}

    @property
    def tasks(self) -> list[str]:
        """Without the groups."""
        groups = {name for name, members in (self.document.get("group_subtasks") or {}).items() if members}
        groups |= set(self.document.get("groups") or ())
        named = [str(name) for name in self.document["results"]]
        return [name for name in named if name in self.document.get("configs", ()) or name not in groups]

    def group_of(self, task: str) -> str | None:
        """The outermost, such as mmlu and not mmlu_stem."""
        groups = (self.document.get("group_subtasks") or {}).items()
        parents = {member: name for name, members in groups for member in members if member != name}
        name = task
        for _ in parents:
            name = parents.get(name, name)
        return None if name == task else str(name)

    @property
    def model(self) -> str | None:
        """From the model's arguments. Without such an argument, the harness makes up a random name."""
        given = (self.document.get("config") or {}).get("model_args") or {}
        if isinstance(given, str):
            given = dict(part.strip().partition("=")[::2] for part in given.split(","))
        name = next((str(given[key]) for key in _MODEL_KEYS if given.get(key)), None)
        revision = given.get("revision", "main")
        return f"{name}@{revision}" if name and revision != "main" else name or self._chosen_name

    @property
    def _chosen_name(self) -> str | None:
        name = str(self.document.get("model_name") or "")
        return None if re.fullmatch("(?:[a-z0-9]{8})?", name) else name

    @property
    def started(self) -> str:
        date: Any = self.document.get("date")
        return datetime.fromtimestamp(date, UTC).isoformat(timespec="seconds") if model.is_number(date) else ""

    def figures(self, task: str) -> dict[tuple[str, str], float]:
        """By metric and filter."""
        pairs = ((key.partition(","), value) for key, value in self._of_task("results", task).items())
        return {
            (metric, name): value
            for (metric, comma, name), value in pairs
            if comma and not metric.endswith("_stderr") and model.is_number(value)
        }

    def declared(self, task: str, metric: str) -> dict[str, Any]:
        listed = self._of_task("configs", task).get("metric_list") or ()
        return next((each for each in listed if each.get("metric") == metric), {})

    def higher_is_better(self, task: str, metric: str) -> bool:
        given = self._of_task("higher_is_better", task).get(metric, self.declared(task, metric).get("higher_is_better"))
        return given is not False and not _LOWER_IS_BETTER.search(metric)  # some versions have TER the wrong way round

    def sizes(self, task: str) -> tuple[int | None, int | None]:
        """How many items were run, and how many the data set has."""
        sizes = self._of_task("n-samples", task)
        return sizes.get("effective"), sizes.get("original")


def read_samples(file: File, results: Results | None, reading: Reading, task: str | None = None) -> Log:
    """Without the results, every metric that has a number for each item is taken for a mean."""
    path = PurePosixPath(file.name)
    named = SAMPLES_NAME.fullmatch(path.name)
    log = Log(HARNESS, task or (named["task"] if named else path.stem), [], [], run=(named and named["stamp"]) or "")
    with naming_damage(lambda: "in its results"):
        filters = list(dict.fromkeys(name for _, name in results.figures(log.task))) if results else []
    values = _read_rows(file, log, filters, reading)
    with naming_damage(lambda: "in its results"):
        if results:
            _add_results(log, values, results)
        else:
            _add_plain_means(log, values)
    return log


def _read_rows(file: File, log: Log, filters: list[str], reading: Reading) -> Values:
    items: dict[str, LogItem] = {}
    seen: dict[str, list[str]] = {}
    values: Values = {}
    where = "at its start"
    with naming_damage(lambda: where), file.open() as stream:
        for number, row in enumerate(JsonStream(stream, reading.limits).values(), 1):
            where, item = f"in row {number}", str(row["doc_id"])
            where = f"in row {number}, at doc_id {item}"
            earlier = seen.setdefault(item, [])
            name = _filter_of(row, earlier, filters)
            if earlier:
                items[item].extracted = None
            else:
                items[item] = _item(row, reading)
            earlier.append(sys.intern(name))
            for metric in (
                row.keys() - _NO_METRICS if "metrics" not in row else filter(row.__contains__, row["metrics"])
            ):
                values.setdefault((metric, name), {})[item] = _compact(row[metric])
            reading.limits.check("log_items", len(items))
            reading.limits.check("items", number)
            where = f"in row {number + 1}, after doc_id {item}"
    _require_every_filter(seen)
    log.items = sorted(items.values(), key=lambda item: (len(item.id), item.id))
    return values


def _require_every_filter(seen: dict[str, list[str]]) -> None:
    if not seen:
        raise refusal("the log has no samples; run the harness again")
    most = max(map(len, seen.values()))
    if short := [item for item, names in seen.items() if len(names) < most]:
        cause = f"doc_id {short[0]} has rows for {len(seen[short[0]])} of the {most} filters"
        raise refusal(f"the samples are cut short: {cause}; copy the file again")


def _filter_of(row: dict[str, Any], earlier: list[str], filters: list[str]) -> str:
    """Where rows do not name it, an item's rows come in the order of the filters."""
    if "filter" in row:
        name = str(row["filter"])
    elif filters:
        name = filters[min(len(earlier), len(filters) - 1)]
    else:
        name = f"filter{len(earlier) + 1}" if earlier else "none"
    if name in earlier:
        raise ValueError("that item is there twice")
    return name


def _compact(value: Any) -> Any:
    """What BLEU keeps of an item is its texts, which are not needed."""
    return value if isinstance(value, int | float | None) else str(value)[:40]


def _item(row: dict[str, Any], reading: Reading) -> LogItem:
    document, prompts = row.get("doc") or {}, _prompts(row.get("arguments") or [])
    # The harness's own hashes count too. Where it wrote none, they are made as later versions make them.
    doc_hash = row.get("doc_hash") or _sha256(json.dumps(document, indent=2, ensure_ascii=False))
    prompt_hash = row.get("prompt_hash") or _sha256("".join(prompts[:1]))
    texts = [text for text in (*document.values(), *prompts[:1]) if isinstance(text, str) and len(text) > 10]
    outputs, filtered = _outputs(row["resps"]), _outputs(row.get("filtered_resps") or [])
    if _is_rolling(row.get("arguments"), outputs):
        outputs = None
    return LogItem(
        id=str(row["doc_id"]),
        item_hash=model.hash_of(document, doc_hash, str(row.get("target"))),
        prompt_hash=model.hash_of(prompts, prompt_hash),
        outputs=outputs and reading.kept(outputs),
        slices=model.slices_in(document),
        own_id=model.id_in(document),
        text_hashes=list(map(model.text_hash, texts)),
        extracted=_only(filtered, outputs, reading),
    )


def _is_rolling(arguments: Any, outputs: list[str] | None) -> bool:
    """A text's log-likelihood is written as a text too. Its request has no settings of generation."""
    requests = list(arguments.values()) if isinstance(arguments, dict) else []
    return bool(outputs and requests and len(requests[0]) == 1 and re.fullmatch(r"-?[\d.e-]+", outputs[0]))


def _only(filtered: list[str] | None, outputs: list[str] | None, reading: Reading) -> str | None:
    if not (outputs and filtered and len(filtered) == 1 and reading.keeps_extracted):
        return None
    return outputs[0] if filtered[0] == outputs[0] else reading.kept(filtered)[0]


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _prompts(arguments: Any) -> list[str]:
    """Each request's context. What follows it is a choice, or the settings of generation."""
    if isinstance(arguments, dict):
        return [str(request["arg_0"]) for request in arguments.values()]
    return [str(request[0]) for request in arguments]


def _outputs(responses: list[Any]) -> list[str] | None:
    """None for log-likelihoods, of which there is a pair for each choice."""
    if len(responses) != 1:
        return None
    samples = responses[0] if isinstance(responses[0], list) else responses
    return samples if samples and all(isinstance(text, str) for text in samples) else None


def _add_plain_means(log: Log, values: Values) -> None:
    for (metric, name), by_item in sorted(values.items(), key=lambda pair: pair[0][0]):
        if metric not in _NO_MEANS and any(map(model.is_number, by_item.values())):
            _add_mean(log, Figure(_name(metric, name), not _LOWER_IS_BETTER.search(metric)), by_item)


def _name(metric: str, filter_name: str) -> str:
    return model.figure_name(metric, None if filter_name == "none" else filter_name)


def _add_mean(log: Log, figure: Figure, by_item: dict[str, Any]) -> None:
    log.figures.append(figure)
    for item in log.items:
        if model.is_number(value := by_item.get(item.id)):
            item.scores[figure.name] = [float(value)]  # type: ignore[arg-type]
        elif item.id in by_item:
            raise refusal(f"doc_id {item.id}: its {figure.name} is {quote(str(value))}, which is no number")


def _add_results(log: Log, values: Values, results: Results) -> None:
    log.model, log.group, log.started = results.model, results.group_of(log.task), results.started
    _check_size(log, *results.sizes(log.task))
    for (metric, name), value in results.figures(log.task).items():
        by_item = values.get((metric, name), {})
        figure = Figure(_name(metric, name), results.higher_is_better(log.task, metric))
        aggregation = results.declared(log.task, metric).get("aggregation", metric)
        numbers = list(filter(model.is_number, by_item.values()))
        is_mean = aggregation not in _NO_MEANS and model.is_mean(value, numbers)
        if is_mean and len(numbers) == len(log.items):
            _add_mean(log, figure, by_item)
        elif aggregation == "mean" and not (is_mean and len(numbers) == len(by_item)):
            _refuse_mean(log, figure, value, by_item)
        elif metric != "bypass":
            log.figures.append(Figure(figure.name, figure.higher_is_better, value))


def _check_size(log: Log, run: int | None, whole: int | None) -> None:
    if run and len(log.items) < run:
        have = {item.id for item in log.items}
        lacking = next(number for number in range(len(have) + 1) if str(number) not in have)
        raise refusal(
            f"the samples are cut short: they have {len(log.items)} of the run's {run} items, "
            f"and lack doc_id {lacking}; copy the file again, or run the harness again"
        )
    if whole and len(log.items) < whole:
        log.notes.append(f"the harness was limited to {len(log.items):,} of the {whole:,} items")


def _refuse_mean(log: Log, figure: Figure, value: float, by_item: dict[str, Any]) -> None:
    """The results say that a figure is a mean, and the samples do not give it."""
    _add_mean(log, figure, by_item)  # which names an item whose score is no number
    if lacking := [item.id for item in log.items if item.id not in by_item]:
        raise refusal(f"the samples are cut short: doc_id {lacking[0]} has no {figure.name}; copy the file again")
    mean = sum(by_item.values()) / len(by_item)
    raise refusal(
        f"the results give {value:g} as {figure.name}, and the samples give {mean:g}; "
        "they are cut short, changed or from another run"
    )

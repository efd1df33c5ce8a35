"""A harness's log as a task's run: its raw outputs or its items' scores, and never its targets."""

from collections.abc import Sequence

from leaderboard.reading.cells import Cell
from leaderboard.reading.formats.logs import Log
from leaderboard.reading.formats.logs.model import text_hash
from leaderboard.reading.model import Target
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import Problem, count, listing, quote, refusal, refuse_each
from leaderboard.reading.table import Table
from leaderboard.tasks import TaskType
from leaderboard.validation import storable

ITEM_HASH, PROMPT_HASH = "item_hash", "prompt_hash"
"""The columns in which a task that was made from a log keeps what later logs must agree with."""
_MOST_SLICES = 100


def slices_of(log: Log) -> list[str]:
    sizes = {name: len({item.slices.get(name) for item in log.items}) for name in log.items[0].slices}
    return [name for name, size in sizes.items() if 1 < size <= min(_MOST_SLICES, len(log.items) / 2)]


def of_items(log: Log) -> Table:
    """The list of items of a task that has no gold."""
    columns = {
        "id": [item.id for item in log.items],
        ITEM_HASH: [item.item_hash for item in log.items],
        PROMPT_HASH: [item.prompt_hash for item in log.items],
    }
    columns |= {name: [item.slices.get(name, "") for item in log.items] for name in slices_of(log)}
    return Table(list(columns), [list(map(_storable, cells)) for cells in columns.values()], id_column=0)


def of_run(log: Log, target: Target, task_type: TaskType, notes: Sequence[str], chosen: Sequence[str]) -> Table:
    """`chosen` are the columns that the sender named."""
    if not task_type.skips_missing:
        _require_finished(log, task_type)
    ids, notes = _ids(log, target), [*notes, *log.notes]
    optional: list[int] = []
    if task_type.has_gold_values:
        columns = _outputs(log, task_type, chosen)
        notes.append(f"read the raw outputs of a log of {log.harness}")
    else:
        notes += _check_hashes(log, ids, target, task_type)
        columns, optional = _item_scores(log, task_type)
        if "" in task_type.run_columns and len(log.means) > 1 and not chosen:
            notes.append(f"took {quote(log.means[0].name)} as the score, of {listing(list(columns))}")
    header = ["id", *columns]
    return Table(header, [ids, *columns.values()], notes=notes, id_column=0, value_column=1, optional=optional)


def _storable(text: str) -> str:
    """A model can write half of a character, or a NUL."""
    return text if storable(text) else text.encode(errors="replace").decode().replace("\0", "?")


def _require_finished(log: Log, task_type: TaskType) -> None:
    failed = [(item.id, f"failed with {quote(item.error)}") for item in log.items if item.error]
    remedy = "run it again"
    if not task_type.has_gold_values:
        failed += [(item.id, "was left without a score") for item in log.items if item.is_unscored and not item.error]
        remedy += ', or leave such items out with the task\'s missing = "skip" (for a new task, --missing skip)'
    refuse_each(failed, lambda each: Problem(None, f"the sample {quote(each[0])} {each[1]}; {remedy}"))


# Which of the task's items each of the log's is.


def _ids(log: Log, target: Target) -> list[str]:
    """By the question's text, by the data set's id, or else by the harness's, which may only count the items."""
    harness_ids = [_storable(item.id) for item in log.items]
    if ITEM_HASH in target.columns:
        return harness_ids
    own_ids = [_storable(item.own_id or "") for item in log.items]
    if target.has_ids and len(set(own_ids)) == len(own_ids) and all(target.index.has(own_ids)):
        return _by_sources(log, target, own_ids)
    if not target.has_ids and harness_ids == list(map(str, range(len(harness_ids)))):
        return _by_sources(log, target, [str(number + 1) for number in range(len(harness_ids))])
    return _by_sources(log, target, harness_ids)


def _by_sources(log: Log, target: Target, ids: list[str]) -> list[str]:
    """Where most of the log's questions are the task's sources, those settle it. Teams can download them."""
    items_with: dict[str, list[str]] = {}
    for item, source in zip(target.ids, target.sources or (), strict=False):
        items_with.setdefault(text_hash(source), []).append(item)
    found = [[item for text in each.text_hashes for item in items_with.get(text, ())] for each in log.items]
    if sum(map(bool, found)) <= len(found) / 2:
        return ids
    is_dropped = len(log.items) == target.sizes[1] > target.sizes[0]
    strays = [each.id for each, items in zip(log.items, found, strict=True) if not (items or is_dropped)]
    refuse_each(strays, lambda item: Problem(None, f"the log's item {quote(item)} asks none of the task's questions"))
    return _matched(ids, found, target)


def _matched(ids: list[str], found: list[list[str]], target: Target) -> list[str]:
    """A question that the task asks twice goes to its items in turn. One that it no longer asks is passed over."""
    taken: set[str] = set()
    matched = []
    for given, items in zip(ids, found, strict=True):
        free = [item for item in items if item not in taken] or items or list(target.dropped)[:1]
        matched.append(given if given in free else free[0])
        taken.add(matched[-1])
    return matched


def _check_hashes(log: Log, ids: list[str], target: Target, task_type: TaskType) -> list[str]:
    """Scores on other questions or prompts cannot be paired with the task's. Returns warnings for an upload as is."""
    if ITEM_HASH not in target.columns:
        return []
    places = target.index.find_all(ids)[0].tolist()
    warnings: list[str] = []
    if max(places) < 0:
        raise refusal(
            f"its items differ from the task's: it has ids such as {quote(ids[0])}, and the task such as "
            f"{quote(target.ids[0])}; import it into a task of another name, as BENCH/TASK"
        )
    causes = {
        ITEM_HASH: ("items", "another version of the data set"),
        PROMPT_HASH: ("prompts", "other few-shot examples, another system message or another chat template"),
    }
    for column, (what, example) in causes.items():
        ours = target.columns.get(column, ())
        pairs = zip(log.items, places, strict=True)
        if other := [
            item.id for item, at in pairs if 0 <= at < len(ours) and ours[at] not in ("", getattr(item, column))
        ]:
            cause = f"its {what} differ from the task's for {count(len(other), 'item')}, such as {quote(other[0])}"
            task_type.doubt(f"{cause}, as with {example}", "run it as the others were, or use a task of another name")
            warnings.append(warning(cause))
    return warnings


# What it gives the task.


def _outputs(log: Log, task_type: TaskType, chosen: Sequence[str]) -> dict[str, list[Cell]]:
    if silent := [item for item in log.items if item.outputs is None]:
        raise refusal(
            f"the log's item {quote(silent[0].id)} has log-likelihoods, and no generated text to score; "
            "import-logs takes the harness's own scores"
        )
    samples = [tuple(map(_storable, item.outputs or ())) for item in log.items]
    if not (task_type.takes_samples or "filtered_resps" in chosen) and (most := max(map(len, samples))) > 1:
        raise refusal(f"the log has {most} samples of an item, and this type of task takes one output")
    outputs: list[Cell] = [each[0] if len(each) == 1 else each for each in samples]
    return {"output": outputs} | (_as_lm_eval_names_them(log, outputs) if chosen else {})


def _as_lm_eval_names_them(log: Log, outputs: list[Cell]) -> dict[str, list[Cell]]:
    """The columns that a sender may choose by name."""
    if any(item.extracted is None for item in log.items):
        return {"resps": outputs}
    return {"resps": outputs, "filtered_resps": [_storable(item.extracted or "") for item in log.items]}


def _item_scores(log: Log, task_type: TaskType) -> tuple[dict[str, list[Cell]], list[int]]:
    """A column for each figure, and which may be empty: those of further metrics that this log does not have."""
    if not log.figures:
        raise refusal("the log has no scores; score it with the harness, or send it to a task that has gold")
    names, wanted = [figure.name for figure in log.means], task_type.run_columns
    if wanted[0] not in ("", *names):
        raise refusal(f"the task ranks by {quote(wanted[0])}, which the log has no scores for; it has {listing(names)}")
    absent = [name for name in wanted if name not in ("", *names)] if names else ["score"]
    columns: dict[str, list[Cell]] = {
        name: [tuple(map(repr, item.scores.get(name, ()))) for item in log.items] for name in names + absent
    }
    return columns, list(range(1 + len(names), 1 + len(columns)))

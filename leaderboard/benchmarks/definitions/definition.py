"""benchmark.toml: its keys, their checks, and the rules that they make."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from difflib import get_close_matches
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
)

import scoring
from leaderboard import tasks, times, validation
from leaderboard.benchmarks.record.rules import EDITIONS, TRIED, Column, Rules, Task
from leaderboard.errors import Invalid, suggestion
from leaderboard.scoring_process.custom import RecordedMetric
from leaderboard.settings import settings
from scoring.extraction import checked_pattern
from scoring.registry import origin_of


class BadDefinition(Invalid):
    def __init__(self, causes: Sequence[str]) -> None:
        super().__init__("\n".join(f"benchmark.toml: {cause}" for cause in causes))
        self.causes = causes


def _distinct(names: list[str]) -> list[str]:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Invalid(f'"{twice[0]}" is listed twice')
    return names


def zone(name: str) -> str:
    if name != "UTC" and name not in (zones := available_timezones()):
        cities = {each.rpartition("/")[2].lower(): each for each in sorted(zones, key=lambda each: "/" in each)}
        city = get_close_matches(name.rpartition("/")[2].strip().lower().replace(" ", "_"), cities, n=1, cutoff=0.8)
        advice = f'did you mean "{cities[city[0]]}"?' if city else "write a region and a large city, as in Europe/Paris"
        raise Invalid(f'"{name}" is not a time zone; {advice}')
    return name


def slug(text: str) -> str:
    if not (text[:1].isalnum() and text.isascii() and all(each.isalnum() or each in "-_." for each in text)):
        raise Invalid(f'"{text}" must start with a letter or digit and hold only those and - _ .')
    return text


def _written(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _separator(text: str) -> str:
    """By its name, if it is one that a form could not show."""
    return next((name for name, mark in tasks.SEPARATOR_NAMES.items() if mark == text), text)


def _pattern(text: str) -> str:
    validation.text(text, "it")  # its spaces are kept
    return checked_pattern(text)


def _known_type(name: str) -> str:
    return tasks.get(name).name


Slug = Annotated[str, Field(max_length=80), AfterValidator(slug)]
Name = Annotated[str, AfterValidator(lambda text: validation.name(text, "it"))]
Names = Annotated[list[Name], AfterValidator(_distinct)]
_DIGITS = BeforeValidator(lambda value: str(value) if type(value) is int else value)
Labels = Annotated[list[Annotated[str, _DIGITS]], AfterValidator(_distinct)]
ColumnName = Annotated[Name, _DIGITS]
ColumnNames = Annotated[list[ColumnName], AfterValidator(_distinct), BeforeValidator(_as_list)]
Separator = Annotated[str, Field(min_length=1, max_length=20), AfterValidator(_separator)]
Count = Annotated[StrictInt, Field(ge=1, le=10**9)]
Markdown = Annotated[str, AfterValidator(lambda text: validation.text(text, "it", 200_000))]
Time = Annotated[str, BeforeValidator(_written)]
Pattern = Annotated[str, AfterValidator(_pattern)]
ANSWER_KINDS = {
    "": "What fits the gold",
    "number": "A number",
    "choice": "A choice's letter",
    "text": "A text",
    "math": "Mathematics",
}


def _key(default: Any, label: str, hint: str = "", **form: Any) -> Any:
    """A key's default (`...` if it has none), and how the rules form asks for it: see `rules_form.Field`."""
    return Field(default, title=label, description=hint, json_schema_extra=form)


class _Named(BaseModel):
    model_config = ConfigDict(extra="forbid")

    slug: Slug = _key(..., "Short name", "For addresses: letters, digits, - _ .", fixed=True)
    title: Name | None = _key(None, "Title")


class Inherited(BaseModel):
    """The keys that a benchmark sets for all its tasks, and a task for itself."""

    opens: Time | None = _key(None, "Opens", kind="time")
    closes: Time | None = _key(None, "Deadline", kind="time")
    max_per_day: Count | None = _key(None, "Uploads a day", example="no limit")
    max_total: Count | None = _key(None, "Uploads in all", example="no limit")
    practice_per_day: Count | None = _key(
        None, "Daily quota for practice", "After the reveal. Such uploads are scored, and never ranked.", example="none"
    )
    blind: StrictBool | None = _key(None, "Blind: hide all its scores until the reveal")
    publish_gold: StrictBool | None = _key(None, "Publish its gold to everyone")


class TaskDefinition(Inherited, _Named):
    type: Annotated[str, AfterValidator(_known_type)] = _key(
        ..., "Type", choices={name: each.title for name, each in tasks.TYPES.items()}, fixed=True
    )
    gold: Annotated[list[str], Field(min_length=1), BeforeValidator(_as_list)] = _key(
        ..., "Gold", "One file, or one per reference.", kind="files", fixed=True
    )
    metrics: Annotated[Names, Field(min_length=1)] | None = _key(
        None, "Metrics", "With commas between; the first ranks. Leave empty for the type's usual ones."
    )
    private: Annotated[float, Field(gt=0, lt=1)] | None = _key(
        None, "Private share", "Such as 0.5. These items rank the final board.", fixed=True
    )
    overall: StrictBool = _key(True, "Counts on the overall board (untick for a practice task)")
    source: str | None = _key(
        None, "Sources", "The inputs, for teams to download: one a line, or a table with ids.", kind="file", fixed=True
    )
    items: str | None = _key(
        None, "Item table", "Columns to slice by, in gold order or by id.", kind="file", fixed=True
    )
    language: Slug | None = _key(None, "Output language", "For text metrics, such as en or zh.")
    slices: Names = _key([], "Slice by", "Column names, with commas between.")
    unknown_labels: Literal["refuse", "wrong"] = _key(
        "refuse", "An unknown label", choices={"refuse": "Refuses the file", "wrong": "Counts as wrong"}
    )
    labels: Labels | None = _key(None, "Allowed labels", "One a line. By default, those in the gold.", kind="lines")
    id_column: ColumnName | None = _key(None, "Id column", 'A name, a number from 1, a dotted path, or "none".')
    gold_column: ColumnNames = _key([], "Gold column", "Or several, with commas between.")
    prediction_column: ColumnNames = _key([], "Prediction column", "In teams' files, if they have it.")
    source_column: ColumnName | None = _key(None, "Source column", "In the file of sources, or else in the gold.")
    label_separator: Separator | None = _key(None, "Label separator", 'Such as ; or "space" or "tab".', example=",")
    file_name: Name | None = _key(None, "File name in a zip", "A pattern for this task's file.", example="pred_eng.*")
    scorer: str | None = _key(
        None, "Scorer", "For a custom task: a Python file. Only admins can give one.", kind="file"
    )
    sample: str | None = _key(
        None, "Sample submission", "For a custom task: a valid file that teams start from.", kind="file"
    )
    lower_is_better: Annotated[Names, BeforeValidator(_as_list)] = _key(
        [], "Better when lower", "Those of a scorer's metrics, or of the means of scores, with commas between."
    )
    answer: Literal["number", "choice", "text", "math"] | None = _key(
        None, "An answer is", "For a language model's outputs.", choices=ANSWER_KINDS
    )
    answer_pattern: Pattern | None = _key(
        None, "Answer pattern", "A regular expression whose first group is the answer.", example="the usual rule"
    )
    answer_position: Literal["last", "first"] = _key(
        "last", "Of several answers", choices={"last": "The last counts", "first": "The first counts"}
    )
    gold_pattern: Pattern | None = _key(None, "Gold pattern", "The same for the gold.", example="the usual rule")
    missing: Literal["refuse", "skip"] = _key(
        "refuse", "An item with no score", choices={"refuse": "Refuses the file", "skip": "Is left out"}
    )
    self_reported: StrictBool = _key(False, "Self-reported: teams upload their own item scores, unverified")
    resample_by: ColumnName | None = _key(
        None,
        "Resample by",
        'A column whose items go together, or "none". By default the documents, if a column names them.',
    )
    rank_by: Name | None = _key(
        None, "Rank by", "An imported column, such as human scores. By default the first metric."
    )
    overall_metrics: Annotated[Names, BeforeValidator(_as_list)] = _key(
        [], "Metrics for the overall board", "Their mean counts. By default the one that ranks."
    )
    group: Name | None = _key(
        None, "Group", "Its tasks are averaged first, count once, and share a column and a board."
    )
    weight: Annotated[float, Field(gt=0, le=10**9)] = _key(1, "Weight", "In the macro average.")
    archived: StrictBool = _key(False, "Archived: off the lists and the overall board, and closed to uploads")

    @property
    def paths_by_key(self) -> dict[str, list[str]]:
        return {"gold": self.gold} | {
            key: [path] for key in ("source", "items", "scorer") if (path := getattr(self, key))
        }

    @property
    def paths(self) -> list[str]:
        return [path for paths in self.paths_by_key.values() for path in paths]


def _field_name(text: str) -> str:
    if not re.fullmatch(r"[^\W\d](?:[\w .-]{0,58}\w)?", text):
        raise Invalid(f'"{text}" must start with a letter and hold only letters, digits, spaces and - _ .')
    return text


class FieldDefinition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, AfterValidator(_field_name)]
    type: Literal["text", "number", "flag"] = "text"
    required: StrictBool = False


def _distinct_fields(fields: list[FieldDefinition]) -> list[FieldDefinition]:
    _distinct([each.name.lower() for each in fields])
    return fields


def _text_file(text: str) -> str | None:
    """The text, if it is only a file's name. A name with spaces must be a path, or a sentence could pass for one."""
    is_name = re.fullmatch(r"(?:\S+|[\w.-]+[/\\][\w ./\\-]+)\.(?:md|markdown|txt)", text, re.IGNORECASE)
    return text if is_name and "://" not in text else None


class Definition(Inherited, _Named):
    status: Literal["published", "draft"] = "published"
    description: Markdown = _key("", "Description (Markdown)", kind="paragraphs")
    terms: Markdown = _key(
        "", "Terms (Markdown)", "If there are any, teams accept them before they download or upload.", kind="paragraphs"
    )
    timezone: Annotated[str, AfterValidator(zone)] = _key(
        "UTC",
        "Time zone",
        "Of quota days, and of the times that you enter. Etc/GMT+12 is anywhere on Earth.",
        kind="zone",
    )
    tracks: Names = _key([], "Tracks", "With commas between, if there are any.", example="closed, open")
    registration: Literal["open", "invite"] = _key(
        "open", "Registration", choices={"open": "Open to any team", "invite": "By invitation"}
    )
    visibility: Literal["public", "participants"] = _key(
        "public", "Seen by", choices={"public": "Anyone", "participants": "Invited teams only"}
    )
    max_team_size: Count | None = _key(None, "People in a team", example="no limit")
    files: Annotated[list[str], BeforeValidator(_as_list)] = _key(
        [], "Files for teams", "Such as the training data.", kind="files"
    )
    rows: Literal["system", "team"] = _key(
        "system", "A board's row is", choices={"system": "A system", "team": "A team"}
    )
    counts: Literal["best", "last", "mean"] = _key(
        "best",
        "Of several uploads, what counts",
        choices={"best": "A team's best", "last": "A team's last", "mean": "The mean of a system's, such as its seeds"},
    )
    final_picks: Count = _key(1, "Finals a team may pick")
    average: Literal["macro", "micro"] = _key(
        "macro", "Overall average", choices={"macro": "Each task the same", "micro": "Each item the same"}
    )
    fields: Annotated[list[FieldDefinition], Field(max_length=30), AfterValidator(_distinct_fields)] = _key(
        [],
        "Facts that teams give",
        'One a line: its name, then text, number or flag, then perhaps required, as in "params, number, required".',
        kind="lines",
    )
    rescale: StrictBool = _key(True, "Put unlike scales on 0-100 before averaging them")
    anonymous: StrictBool = _key(False, "Anonymous: hide team and system names until the reveal")
    tasks: list[TaskDefinition] = Field(min_length=1)

    @property
    def terms_file(self) -> str | None:
        return _text_file(self.terms)

    @property
    def description_file(self) -> str | None:
        return _text_file(self.description)

    def rules(self, earlier: Sequence[Rules] = ()) -> Rules:
        """The rules with every default filled in, and no files. A metric's spec means what it did `earlier`."""
        try:
            _distinct([task.slug.lower() for task in self.tasks])
        except Invalid as error:
            raise BadDefinition([f"among the tasks' slugs, {error}"]) from None
        resolved = []
        for task in self.tasks:
            past = [each for rules in earlier for each in rules.tasks if each.slug == task.slug]
            try:
                resolved.append(self._task(task, past))
            except (Invalid, scoring.ScoringError) as error:
                raise BadDefinition([f"task {task.slug}: {error}"]) from None
        if all(task.archived for task in resolved):
            raise BadDefinition(["one task must stay out of the archive; archive the whole benchmark instead"])
        filled = {"title": self.title or self.slug, "tasks": resolved, "files": ()}
        return Rules.model_validate(dict(self) | filled | {"fields": list(map(dict, self.fields))})

    def _task(self, task: TaskDefinition, past: Sequence[Task]) -> Task:
        earlier = {column.spec: column for each in past for column in each.columns}

        def setting(key: str) -> Any:
            return getattr(self, key) if getattr(task, key) is None else getattr(task, key)

        opens, closes = (self._time(key, setting(key)) for key in ("opens", "closes"))
        if opens and closes and opens >= closes:
            raise Invalid("it closes before it opens")
        task_type = tasks.get(task.type)
        foreign = {name for each in tasks.TYPES.values() for name in each.keys} - set(task_type.keys)
        if given := sorted(foreign & task.model_dump(exclude_defaults=True).keys()):
            raise Invalid(f"a {task.type} task has no {given[0].replace('_', ' ')}; remove that setting")
        if "scorer" in task_type.keys and not task.scorer:
            raise Invalid(f"a {task.type} task needs a scorer, which is a Python file")
        specs = task.metrics or task_type.default_metrics
        if unknown := [spec for spec in task.lower_is_better if spec not in specs]:
            raise Invalid(
                f'"{unknown[0]}" in lower_is_better is not among its metrics; {suggestion(unknown[0], specs)}'
            )
        if unknown := [spec for spec in task.overall_metrics if spec not in (*specs, task.rank_by)]:
            raise Invalid(
                f'"{unknown[0]}" is to count overall, and is not among its metrics; {suggestion(unknown[0], specs)}'
            )
        resolved = {
            "title": task.title or task.slug,
            "columns": [_column(spec, task, earlier.get(spec)) for spec in specs],
            "sample": None,
            "opens": opens,
            "closes": closes,
            **{key: setting(key) for key in ("max_per_day", "max_total", "practice_per_day")},
            **{key: bool(setting(key)) for key in ("blind", "publish_gold")},
        }
        if past:
            resolved |= {key: getattr(past[-1], key) for key in (*EDITIONS, *TRIED)}
        return Task.model_validate(dict(task) | resolved)

    def _time(self, key: str, written: str | None) -> datetime | None:
        if written is None:
            return None
        moment = read_time(key, written, self.timezone)
        if ":" in written and datetime.fromisoformat(written).tzinfo is None:
            raise Invalid(f"{key} needs an offset from UTC, as in {written}+00:00 (or -12:00 for anywhere on Earth)")
        return moment


def read_time(key: str, written: str, timezone: str) -> datetime:
    return times.deadline(written, timezone) if key == "closes" else times.moment(written, timezone, end_of_day=False)


def _column(spec: str, task: TaskDefinition, earlier: Column | None) -> Column:
    if task.scorer:
        known: dict[str, Any] = {"origin": "scorer", "scale": None, "undefined_when": RecordedMetric.undefined_when}
        return Column(spec=spec, title=spec, higher_is_better=spec not in task.lower_is_better, **known)
    earlier = earlier if earlier and earlier.origin != "scorer" else None
    origin = earlier.metric_origin if earlier else None
    metric = scoring.metric(spec, language=task.language, gold_labels=True, origin=origin, to_measure=False)
    # Workers on other machines may have what this one lacks.
    if not (metric.slow and settings().broker_url):
        metric.check_installed()
    if task.type not in metric.task_types:
        raise Invalid(f"{metric.name} scores {' or '.join(metric.task_types)} tasks, and this one is {task.type}")
    return Column(
        spec=spec,
        title=metric.title,
        language=task.language,
        scale=metric.scale,
        higher_is_better=metric.higher_is_better and spec not in task.lower_is_better,
        may_be_a_share=metric.may_be_a_share,
        slow=metric.slow,
        origin=origin_of(metric),
        undefined_when=metric.undefined_when,
    )

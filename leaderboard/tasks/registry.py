"""Every type of task, by name. Forms, pages, the check of benchmark.toml and `score` all go by this list."""

from typing import Any

from leaderboard.errors import Invalid, suggestion
from leaderboard.tasks.answers import Answers
from leaderboard.tasks.base import TaskType
from leaderboard.tasks.classification import Classification
from leaderboard.tasks.custom import Custom
from leaderboard.tasks.generation import Generation
from leaderboard.tasks.multilabel import Multilabel
from leaderboard.tasks.probabilities import Probabilities
from leaderboard.tasks.ranking import Ranking
from leaderboard.tasks.regression import Regression
from leaderboard.tasks.scores import Scores
from leaderboard.tasks.tagging import Tagging

TYPES: dict[str, type[TaskType]] = {
    each.name: each
    for each in (
        *(Classification, Multilabel, Generation, Regression, Probabilities, Tagging, Ranking),
        *(Answers, Scores, Custom),
    )
}
WITHOUT_GOLD = Scores.name
"""The type of a task that is made from a run alone, such as a harness's log."""


def get(name: str, **options: Any) -> TaskType:
    """`options` are the fields of `TaskType`. Only reading a file needs them."""
    if name not in TYPES:
        raise Invalid(f'there is no task type "{name}"; {suggestion(name, TYPES)}')
    return TYPES[name](**options)

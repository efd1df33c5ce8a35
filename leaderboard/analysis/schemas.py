"""The analysis as it is served."""

from datetime import datetime

from pydantic import BaseModel, Field


class System(BaseModel):
    submission: int
    system: str
    team: str


class Answer(BaseModel):
    text: str
    right: bool
    submissions: list[int] = Field(description="Those that gave it, best first. `systems` has their names.")


class Item(BaseModel):
    id: str
    split: str
    source: str | None
    slices: dict[str, str] = Field(description="Its value in each column that the task is sliced by.")
    gold: str = Field(description="The references as one text.")
    references: list[str]
    score: float | None = Field(description="The systems' mean score on it. Each team counts once.")
    better_half: float | None = Field(description="The same among the better half of the systems.")
    worse_half: float | None
    answers: list[Answer] = Field(description="The commonest first.")
    further_answers: int = Field(description="How many other answers are left out.")


class SuspectedGold(Item):
    suggested: str = Field(description="What the teams answer.")
    is_added: bool = Field(description="Whether that would join the references, and not replace them.")
    agreeing: int = Field(description="How many of the independent teams do.")
    with_gold: int = Field(description="How many of them give the gold.")


class SharedMistake(BaseModel):
    id: str
    gold: str
    answer: str


class Copy(BaseModel):
    first: str = Field(description="The team that uploaded first.")
    first_system: str
    first_submission: int
    first_submitted_at: datetime
    first_mistakes: int = Field(description="Without the mistakes that most teams make, as in `shared_mistakes`.")
    second: str = Field(description="The other team.")
    second_system: str
    second_submission: int
    second_submitted_at: datetime
    second_mistakes: int
    shared_mistakes: int = Field(description="Items to which both give the same wrong answer.")
    overlap: float = Field(description="The share of all their mistakes that both make.")
    usual_overlap: float = Field(description="Its median over all pairs of teams.")
    only_theirs: int = Field(description="Shared mistakes that no other team's best system makes.")
    differing: int = Field(description="Items on which their answers differ.")
    examples: list[SharedMistake]
    further_pairs: int = Field(description="How many other pairs of these teams' submissions stand out too.")


class CloseToGold(System):
    mistakes: int
    others_mistakes: int = Field(description="The fewest of any team that is not listed.")
    hard_items: int = Field(description="Items that most teams get wrong.")
    hard_right: int = Field(description="How many of those it gets right.")
    others_hard_right: int = Field(description="The most of any team that is not listed.")


class Headroom(BaseModel):
    split: str
    best_system: float | None
    majority_vote: float | None = Field(description="Of the independent teams. For numbers, of their mean.")
    best_answers: float | None = Field(description="Of the best of the systems' answers to each item.")


class Analysis(BaseModel):
    benchmark: str
    task: str
    revision: int
    gold_version: int
    metric: str
    title: str
    scale: tuple[float, float] | None
    items: int
    teams: int
    independent_teams: int = Field(default=0, description="Teams that are paired in `copies` count as one.")
    systems: list[System] = Field(description="The board's, best first.")
    submissions: int = Field(description="How many were searched for copies.")
    too_few_teams: bool = Field(description="If so, nothing is listed.")
    has_item_scores: bool = Field(default=True, description="If not, an item's score is 1 for the gold, and else 0.")
    vote_is_mean: bool = False
    hardest: list[Item] = []
    separating: list[Item] = []
    suspected_gold: list[SuspectedGold] = Field(default=[], description="The likeliest first.")
    copies: list[Copy] = Field(default=[], description="The closest first. A pair is evidence, and no verdict.")
    close_to_gold: list[CloseToGold] = []
    headroom: list[Headroom] = []
    notes: list[str]

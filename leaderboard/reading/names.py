"""The conventional names of columns. A file that uses one has said what the column holds."""

import re
from collections.abc import Sequence
from enum import Enum, auto


class Role(Enum):
    ID = auto()
    INDEX = auto()  # a row number under a name, which GLUE uses as the id
    UNNAMED = auto()  # as pandas and R write their row numbers
    PREDICTION = auto()
    VALUE = auto()  # names that gold files and submissions both use
    GOLD = auto()
    TEXT = auto()  # the input of a classifier or the output of a generator
    SOURCE = auto()
    EXTRA = auto()
    UNKNOWN = auto()


ID_ROLES = (Role.ID, Role.INDEX, Role.UNNAMED)
VALUE_ROLES = (Role.PREDICTION, Role.VALUE, Role.GOLD, Role.TEXT)

_SLICES = "category|categories|tags?|sentiment|emotions?|stance|topics?|intent|polarity"
_LABELS = f"labels?|class(?:es)?|{_SLICES}"
_TEXTS = "refs?|references?|captions?|translations?|summary|summaries|transcript(?:ion)?"
# These are matched against `plain` names. A column such as "topic" is the gold in one file, a slice in another.
SLICE_NAME = re.compile(f"(?:{_SLICES})(?:_.*)?")
DETAIL_NAME = re.compile("_(?:ids?|idx|index|start|end|type|lang|language|url|source)$")
LABEL_NAME = re.compile(f"(?:^|_)(?:{_LABELS})(?:$|_)")
TEXT_NAME = re.compile(rf"(?:^|_)(?:{_TEXTS})(?:$|_|\d)")
# Ids of what several items share.
GROUP_ID = re.compile(
    "(?:doc|document|user|author|speaker|annotator|topic|group|dialog|dialogue|conversation|run|model|system|team)_?id"
)
_VALUE = f"{_LABELS}|captions?|translations?|summary|summaries|transcript(?:ion)?|targets?|tgt|answers?|y"
_OF = f"(?:_(?:{_VALUE}|text|value|output|id))?"
_GUESSED = "pred|preds|predict|predicted|predictions?|generated|generation|system|model|output"
_TRUE = "gold|true|truth|ground_truth|gt|actual|expected|correct|solution|refs?|references?"
_NUMBERED = r"(?:_?\d+|_[a-e])?"
_NAMES = {
    Role.UNNAMED: r"|unnamed_\d+(?:_\d+)?|index_level_\d+",
    Role.INDEX: "index|idx|level_0|(?:row|line)(?:_?(?:no|num|number))?",
    Role.EXTRA: r"(?:\w+_)?(?:confidence|conf|scores?|probs?|proba|probability|probabilities|logits?)|split|usage"
    "|fold|domain|genre|lang|language|model|system|team|run|notes?|comments?|time|date|timestamp|weight|correct"
    r"|\w*(?:logprobs?|_tokens|_len|length|latency|seconds|_std|stdev)|std|sd",
    Role.GOLD: f"(?:(?:{_TRUE}){_OF}|(?:{_VALUE})_(?:true|gold)){_NUMBERED}",
    Role.PREDICTION: f"(?:(?:{_GUESSED}){_OF}|(?:{_VALUE})_(?:pred|predicted|prediction|hat)|yhat|ypred"
    f"|hyps?|hypothes[ie]s|mt|outputs|responses?|(?:filtered_)?resps|completions?|candidate|guess){_NUMBERED}"
    r"|(?:[a-z\d]+_)?(?:pred|predicted|predictions?|hyp|hypothesis|output)(?:_[a-z\d]+)?",
    Role.VALUE: f"(?:{_VALUE})(?:_id|_text)?{_NUMBERED}",
    Role.ID: r"(?:[a-z\d]+_){0,2}(?:ids?|u?uid|guid|identifier)|id_[a-z]+|mr|key|item|image|file(?:_?name)?"
    "|(?:q|p|s|doc|seg|pair|image|img|tweet|item|row|sent|sentence|sample|example|text|c)id",
    Role.TEXT: "text|sentence|segment|tweet|content",
    Role.SOURCE: "(?:sources?|src|inputs?)(?:_[a-z]+)?|prompt|question|article|document",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _NAMES.items()}


def plain(name: str) -> str:
    """`#Image ID`, `imageId` and `image-id` are all `image_id`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:80]).lower()))


def role(name: str) -> Role:
    spelled = plain(name)
    if name.strip() and not spelled:
        return Role.INDEX if name.strip() == "#" else Role.UNKNOWN
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(spelled)), Role.UNKNOWN)


def is_id_name(name: str) -> bool:
    """Such as "id" or "tweetId". Other names of ids, such as "image" or "key", are ordinary words too."""
    return plain(name).endswith(("id", "ids")) and role(name) is Role.ID


def header_strength(row: Sequence[str]) -> int:
    """2 if the row names both an id and a value, 1 if it names either."""
    roles = set(map(role, row))
    return (not roles.isdisjoint((Role.ID, Role.INDEX))) + (not roles.isdisjoint(VALUE_ROLES))


def are_numbered(names: Sequence[str]) -> bool:
    """Whether plain names differ only in a number or a letter at their ends, as ref1 and ref2 do."""
    return len({re.sub(r"_?\d+$|_[a-e]$", "", name) for name in names}) == 1 and all(names)


def is_total(cell: str) -> bool:
    return plain(cell) in ("total", "totals", "grand_total", "sum")

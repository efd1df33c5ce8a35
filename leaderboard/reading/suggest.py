"""Every guess that the reader makes. What a file resembles only raises a question or words a message."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from leaderboard.reading.cells import printed
from leaderboard.reading.known import NO_IDS, Known
from leaderboard.reading.names import Role, header_strength, role
from leaderboard.reading.refusal import Refused, count, listing, quote, refusal
from leaderboard.reading.spelling import fold, is_fraction, number
from leaderboard.reading.table import SAMPLE, Table, mostly, mostly_distinct

_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]")
_WORD = re.compile(r"[^\s,;]{1,200}")
_FIRST_WORD = re.compile(r"\s*\(?([^\s,;|]{1,200}?)[.:)]?[\s,;|]+(\S.*)", re.DOTALL)
_LAST_WORD = re.compile(r"\s\(?([^\s()]{1,200})\)?\s*$")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z_]|\d+-\d+-\d).{2,}")
_SPECIAL_TOKEN = re.compile(
    r"(?i:</?s>|<(?:pad|[ebs]os|start|end|end_of_turn|extra_id_\d+)>)|\[(?:CLS|SEP|PAD)\]|<[|｜][\w▁]+[|｜]>| \|\|\| "
    r"|^[a-z]{3}_[A-Z][a-z]{3}\b"
)
_SUBWORD = re.compile(r"(?<=\S)@@(?= )|\u2581(?=\w)|(?<=\w )##(?=\w)|(?<!\S)Ġ(?=[a-z]+ Ġ)")
_PRINTED_BY_PYTHON = re.compile(r"""b(['"]).*\1|\(['"].*['"],?\)""", re.DOTALL)  # bytes, or a tuple
_JOINTS = re.compile(r"[\s;|,]+")


# What values look like.


def looks_like_ids(values: Sequence[str], digits: bool = True) -> bool:
    """Distinct words, as a rule with digits, that are not scores."""
    words = [value.strip() for value in values]
    fit = [_WORD.fullmatch(word) and not is_fraction(word) and (not digits or re.search(r"\d", word)) for word in words]
    return mostly_distinct(words) and mostly(fit, 0.8)


def are_sentences(values: Sequence[str], words: int = 4) -> bool:
    """Whether most values have that many words, or are phrases in a script without spaces, such as Chinese or Thai."""
    return mostly(len(value[:2000].split()) >= words or len(_UNSPACED.findall(value[:200])) > 5 for value in values)


def id_in_texts(texts: Sequence[str]) -> str | None:
    """An example, if nearly all the texts begin or end with something like an id."""
    top = [text for text in texts[:SAMPLE] if text.strip() and number(text) is None]
    starts = list(filter(None, map(_FIRST_WORD.match, top)))
    if len(starts) > max(2, 0.8 * len(top)) and _are_leading_ids(starts, len(texts)):
        return starts[0][1]
    ends = [found[1] for text in top if (found := _LAST_WORD.search(text[-250:])) and _CODE.fullmatch(found[1])]
    return ends[0] if len(ends) > max(2, 0.8 * len(top)) and len(set(ends)) == len(ends) else None


def _are_leading_ids(starts: Sequence[re.Match[str]], size: int) -> bool:
    """Plain numbers are more often amounts, as in "193 kg", unless they count the lines or stand before sentences."""
    words = [start[1] for start in starts]
    if mostly(map(_CODE.fullmatch, words), 0.8):
        return len(set(words)) > 0.15 * len(words) and len(set(words)) > 2
    if not all(word.isdecimal() for word in words) or len(set(words)) < len(words):
        return False
    numbers = list(map(int, words))
    return max(numbers) - min(numbers) < 1.2 * size or are_sentences([start[2] for start in starts], 3)


def are_amounts(lines: Sequence[str], with_units: bool) -> bool:
    """Whether all are like 193,000, or like 193 kg or 19,3, and their first numbers do not count the lines."""
    found = [re.fullmatch(r"(\d{1,4})[, ].+" if with_units else r"(\d{1,3})(?:,\d{3})+", line) for line in lines]
    numbers = [int(each[1]) for each in found if each]
    return len(numbers) == len(lines) > 1 and max(numbers) - min(numbers) > 1.2 * len(lines)


def is_like_a_header(line: str) -> bool:
    """Whether a line lists names of columns. Between spaces, they must name both an id and a value."""
    names = re.split("[,;| ]+", line[:500].strip().replace('"', ""))
    if len(names) < 2 or not all(map(str.isidentifier, names)):
        return False
    known = [role(name) is not Role.UNKNOWN for name in names]
    return all(known) and header_strength(names) == 2 if " " in line.strip() else header_strength(names) > 0


def joined_label(labels: Sequence[str]) -> str | None:
    """A label that is other labels joined, or one of many that are all put together from a few words."""
    words, known = {label: _JOINTS.split(label) for label in labels}, set(labels)
    several = [label for label in labels if len(words[label]) > 1]
    combined = len(labels) >= 2 * len({word for each in words.values() for word in each})
    return next((label for label in several if combined or "\t" in label or known.issuperset(words[label])), None)


# What a script may have left in texts, where it would be scored as words.


class Leftover(NamedTuple):
    remedy: str
    usual: float
    """The share of outputs that may have it by chance."""
    find: Callable[[Sequence[str]], tuple[float, str]]
    """The share of some texts that have it, and an example."""


def _searching(pattern: re.Pattern[str], marks: str) -> Callable[[Sequence[str]], tuple[float, str]]:
    def find(texts: Sequence[str]) -> tuple[float, str]:
        found = [pattern.findall(text) for text in texts if any(map(text.__contains__, marks))]
        return sum(map(bool, found)) / len(texts), " and ".join(sorted(set().union(*found))[:3])

    return find


def _printed(texts: Sequence[str]) -> tuple[float, str]:
    found = [text for text in texts if printed(text[:10_000]) is not None or _PRINTED_BY_PYTHON.fullmatch(text)]
    return len(found) / len(texts), quote(found[0]) if found else ""


def _quoted(texts: Sequence[str]) -> tuple[float, str]:
    """JSON puts every text in quotes, and CSV those with a comma. A few texts may well all be quotations."""
    with_comma = [text for text in texts if "," in text]
    tried = with_comma if len(with_comma) >= 10 else texts
    found = [text for text in tried if len(text) > 2 and text[0] == text[-1] == '"']
    return len(found) / max(len(tried), 10), quote(found[0]) if found else ""


def _decomposed(texts: Sequence[str]) -> tuple[float, str]:
    """Of the texts that have accents at all. Without any, the share is not a number."""
    composed = [(text, unicodedata.normalize("NFC", text)) for text in texts if not text.isascii()]
    accented = sum(not unicodedata.is_normalized("NFD", form) for _, form in composed)
    # Other departures from NFC, such as compatibility ideographs, keep a text's length.
    found = [text for text, form in composed if len(form) < len(text)]
    if not accented:
        return float("nan"), ""
    return len(found) / max(accented, len(texts) / 10), quote(found[0]) if found else ""


LEFTOVERS = {
    "special tokens": Leftover("remove them", 0.02, _searching(_SPECIAL_TOKEN, "<[|_")),
    "BPE marks": Leftover("join the subwords", 0.05, _searching(_SUBWORD, "@\u2581#Ġ")),
    "printed lists or records": Leftover("write only the text", 0.5, _printed),
    "quotes around the whole text": Leftover("write the bare texts, or name the file *.csv or *.jsonl", 0.9, _quoted),
    "decomposed accents (Unicode NFD)": Leftover("normalise them to NFC", 0.05, _decomposed),
}


# Questions.


def ids_or_not(cause: str, known: Known, line: int | None = None) -> Refused:
    if not known.is_gold:
        return refusal(f"{cause}; if those are ids, add a header, and if not, give {known.wording('as_is')}", line)
    key = known.wording("id_column")
    return refusal(f"{cause}; if each begins with its id, give {key} 1, and if not, give {key} {NO_IDS}", line)


def header_or_item(table: Table, known: Known) -> Refused:
    first = table.row(0)
    cause = f"{listing(first)} could be a header or an item; if it is a header,"
    if not known.is_gold:
        return refusal(f"{cause} remove it, and if not, give {known.wording('as_is')}", table.line(0))
    key = known.wording("gold_column")
    otherwise = f"give its number as {key}" if len(first) > 1 else f"give {known.wording('id_column')} {NO_IDS}"
    return refusal(f"{cause} give the gold's name in it as {key}, and if not, {otherwise}", table.line(0), first)


# The likely cause of a refusal.


def label_advice(value: str, labels: Sequence[str]) -> str:
    folded, by_fold = fold(value[:200]), {fold(label): label for label in labels[:5000]}
    if folded in by_fold:
        return f"it could mean any of {listing([label for label in labels if fold(label) == folded])}"
    for near in difflib.get_close_matches(folded, by_fold, n=1) if number(value) is None else ():
        if sorted(near) == sorted(folded) or difflib.SequenceMatcher(None, folded, near).ratio() >= 0.8:
            return f"did you mean {quote(by_fold[near])}?"
    return f"use one of {listing(labels, 20)}"


def cause_of_ids(
    theirs: Sequence[str], ours: Sequence[str], given: int, ids: Sequence[str], has_ids: bool
) -> str | None:
    """The one mistake, if there is one, behind a run's unknown ids (`theirs`) and its missing ones (`ours`)."""
    if len(theirs) == len(ours) == 1 and (shift := _shift(theirs[0], ours[0], ids)):
        return shift
    if are_rounded(theirs[:1000]):
        return "a spreadsheet seems to have rounded the long ids; write the file again with the ids as text"
    if len(theirs) <= given / 2:
        return None
    if not has_ids:
        return (
            f"the file has ids such as {quote(theirs[0])}, but this task's items have only numbers, from 1; "
            "use those, or send one prediction a line, without ids, in the order of the test set"
        )
    return (
        f"{'none' if len(theirs) == given else 'few'} of the file's ids ({listing(theirs[:3])}) are this task's "
        f"({listing(ours[:3])}); check that the file is for this test set, and not for another split or task"
    )


def are_rounded(ids: Sequence[str]) -> bool:
    are_cut = all(len(one) > 15 and one.isdigit() and one.endswith("0") for one in ids)
    return are_cut or any("e+" in one.lower() and number(one) for one in ids)


def _shift(unknown: str, missing: str, ids: Sequence[str]) -> str | None:
    if len(ids) < 3 or not all(one.isdecimal() and len(one) < 19 for one in ids):
        return None
    low, high = min(map(int, ids)), max(map(int, ids))
    step = {(high + 1, low): 1, (low - 1, high): -1}.get((int(number(unknown) or 0), int(missing)))
    if not step or number(unknown) is None or high - low != len(ids) - 1:
        return None
    return (
        f"the file's ids run from {low + step} to {high + step} and the task's from {low} to {high}; "
        f"{'add 1 to' if step < 0 else 'subtract 1 from'} each id if they count the same items"
    )


def advice_on_count(cells: Sequence[str], size: int, known: Known) -> str:
    advice = "give exactly one for each item, in the order of the test set"
    empty = sum(not cell.strip() for cell in cells)
    if len(cells) < size:
        return f"{advice}, with an empty line for an empty prediction" if known.free_text or known.lists else advice
    if len(cells) == size + 1 and (cells[0] == "0" or role(cells[0]) not in (Role.UNKNOWN, Role.UNNAMED)):
        return f"{advice}, and remove the first line if it is a header"
    if empty:
        return f"{advice}; {count(empty, 'line')} of the file {'is' if empty == 1 else 'are'} empty, and each counts"
    return f"{advice}, with no line breaks inside an output" if known.free_text else advice

"""The kinds of answer. Each says which part of a text is one, and when two are the same."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import deque
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from scoring.errors import ScoringError
from scoring.extraction.statements import LONGEST, Statement, unwrapped


class Kind(ABC):
    @abstractmethod
    def stated(self, text: str) -> str | None:
        """The answer in a statement, or in what a pattern found."""

    def unstated(self, text: str) -> str | None:
        """The answer of an output that has no statement."""
        return self.stated(text)

    def after(self, text: str, statement: Statement) -> str | None:
        """The answer that follows a statement which has none itself, such as "Answer: Let's think step by step"."""
        return None

    def is_heading(self, text: str) -> bool:
        """Whether what follows four hashes is a heading, and no answer."""
        return False

    def value(self, answer: str) -> Any:
        """What is compared. None if the answer turns out to mean nothing."""
        return answer

    def same(self, gold: Any, value: Any) -> bool:
        return bool(gold == value)

    def spelled(self, answer: str) -> str | None:
        """One spelling for equal answers, as far as that is quick to find."""
        value = self.value(answer)
        return None if value is None else str(value)

    def check_installed(self) -> None:
        return


_DIGITS = r"(?:\d{1,3}(?:(?:,|\{,\}|,\\!|\\,)\d{3})+(?!\d)|\d++)(?:\.\d++)?|(?<![\w.])\.\d++"
_NUMBER = re.compile(
    # A minus that follows a digit or a bracket subtracts, and a digit that follows a letter is part of a name.
    r"(?=[-−.\\\d])(?P<minus>(?<![\w)])[-−](?:\\?[$€£])?)?(?<![A-Za-z\d^])"
    rf"(?:\\[dt]?frac\{{(?P<top>-?\d{{1,50}})\}}\{{(?P<bottom>\d{{1,50}})\}}"
    rf"|(?P<over>\d{{1,50}})/(?P<under>\d{{1,50}})(?![.,]?\d)"
    rf"|(?P<plain>(?:{_DIGITS})(?:[eE][-+]?\d{{1,3}}(?!\d))?))",
    re.ASCII,
)
_GOES_ON = re.compile(r"\^(?!\{?\\circ)| ?(?:\\sqrt|\\pi|\\times|\\cdot|√|π)")
_INSIDE = ("\\sqrt{", "^{", "√", "}{")
_CALCULATION = re.compile(r"[-+*/×÷x()\d\s.,$%]+=")
_CURRENCY = "$€£¥₹+ "
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．－／", "0123456789.-/")
_THIN_GROUPS = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))")
_SPACED_GROUPS = re.compile(r"^-?\d{1,3}(?: \d{3})+(?!\d)")


def _plain_digits(text: str) -> str:
    """An ordinary space parts thousands only at a text's start. Elsewhere it may stand between two numbers."""
    if not text.isascii():
        text = _THIN_GROUPS.sub(",", text.translate(_FULL_WIDTH))
    return _SPACED_GROUPS.sub(lambda number: number[0].replace(" ", ","), text)


class Number(Kind):
    def stated(self, text: str) -> str | None:
        """The number that it begins with, as in "18 dollars for 3 days", and otherwise its last."""
        text = _plain_digits(unwrapped(text).lstrip(_CURRENCY))
        if worked := _CALCULATION.match(text):
            text = text[worked.end() :].lstrip(_CURRENCY)
        if (found := _NUMBER.match(text)) and not _CALCULATION.match(text):
            return self._whole(found)
        return self.unstated(text)

    def unstated(self, text: str) -> str | None:
        last = deque(_NUMBER.finditer(_plain_digits(text)), maxlen=1)
        return self._whole(last[0]) if last else None

    def _whole(self, found: re.Match[str]) -> str | None:
        """The 2 of 2√3 is not what was said."""
        text = found.string
        return None if _GOES_ON.match(text, found.end()) or text.endswith(_INSIDE, 0, found.start()) else found[0]

    def after(self, text: str, statement: Statement) -> str | None:
        return self.unstated(text[statement.end :]) if statement.text else None

    def is_heading(self, text: str) -> bool:
        text = unwrapped(text).lstrip(_CURRENCY)
        return not _NUMBER.match(text) or bool(re.match(r"\d+[.)] +\W*[^\W\d]", text))

    def value(self, answer: str) -> Decimal | Fraction | None:
        found = _NUMBER.fullmatch(answer)
        assert found
        if found["plain"]:
            return Decimal(("-" if found["minus"] else "") + re.sub(r"[,{}\\!]", "", found["plain"]))
        top, bottom = int(found["top"] or found["over"]), int(found["bottom"] or found["under"])
        return Fraction(-top if found["minus"] else top, bottom) if bottom else None

    def spelled(self, answer: str) -> str | None:
        value = self.value(answer)
        if isinstance(value, Fraction):
            decimal = Decimal(value.numerator) / value.denominator
            value = decimal if decimal == value else value
        if not isinstance(value, Decimal):
            return None if value is None else str(value)
        digits = f"{value:f}" if value else "0"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits

    def is_all(self, text: str) -> bool:
        return bool(_NUMBER.fullmatch(_plain_digits(unwrapped(text).lstrip(_CURRENCY).rstrip("% "))))


_LETTER = re.compile(
    r"(?i:(?:option|choice|letter) )?[*$]*(?P<open>[(\[{])?[*$]*(?P<letter>[A-Za-z])(?![\w'’-]|\.\w)[*$]*(?P<rest>.*)",
    re.DOTALL,
)
_ANOTHER_LETTER = re.compile(r"[)\]]?(?: ?[,/&] ?|,? (?:or|and) )[(\[]?(?!I [a-z])[A-Z](?:[)\].,]|$| or | and )")
_ENDS_A_LETTER = re.compile(r"$|[.:)\]}\n<]")
# "A" and "I" are also words, but not before these.
_NO_SENTENCE = re.compile(r"(?! +[^\W\d])| +(?:because|since|as|which|is)\b")


class Choice(Kind):
    def stated(self, text: str) -> str | None:
        if not (found := _LETTER.match(unwrapped(text))):
            return None
        letter, rest = found["letter"], found["rest"]
        if _ANOTHER_LETTER.match(rest):
            return None  # "A or B" chooses nothing
        if found["open"] or letter.islower():
            return letter.upper() if _ENDS_A_LETTER.match(rest) else None
        return letter if letter not in "AI" or _NO_SENTENCE.match(rest) else None

    def unstated(self, text: str) -> str | None:
        """A letter alone, or with its option's text: "B. Paris". Several lines could be a list of all the options."""
        text = unwrapped(text)
        found = _LETTER.match(text)
        return self.stated(text) if found and _ENDS_A_LETTER.match(found["rest"]) and "\n" not in text else None

    def is_heading(self, text: str) -> bool:
        return not self.is_all(text)

    def is_all(self, text: str) -> bool:
        found = _LETTER.match(unwrapped(text))
        return found is not None and found["rest"] in ("", ")", "]", "}")


_SPACE_BY_A_SIGN = re.compile(r" (?=\W)|(?<=\W) ")


class Text(Kind):
    def stated(self, text: str) -> str | None:
        return unwrapped(text) or None

    def value(self, answer: str) -> str:
        return _SPACE_BY_A_SIGN.sub("", " ".join(unicodedata.normalize("NFC", answer).casefold().split()))


class Math(Kind):
    """By the math-verify package. Its time-outs are alarms, so it runs only in a process's main thread."""

    def stated(self, text: str) -> str | None:
        """It is kept as it was written, since the delimiters show which part of a sentence is mathematics."""
        return text.strip().strip("*").strip()[-LONGEST:] or None

    def is_heading(self, text: str) -> bool:
        return bool(re.search(r"(?<![\\A-Za-z])[A-Za-z]{4}", text))

    def value(self, answer: str) -> Any:
        return _parsed_math(answer) or None

    def spelled(self, answer: str) -> str:
        return " ".join(unwrapped(answer).split())

    def same(self, gold: Any, value: Any) -> bool:
        from math_verify import verify

        return bool(verify(gold, value))

    def check_installed(self) -> None:
        if find_spec("math_verify") is None:
            raise ScoringError('comparing answers as mathematics needs: pip install "eval-leaderboard[math]"')


_PROSE_OR_DELIMITER = re.compile(r"(?<!\\)\$|\\[(\[]|(?<![\\A-Za-z{])[A-Za-z]{4}")


@lru_cache(maxsize=4096)
def _parsed_math(answer: str) -> Any:
    from math_verify import parse

    is_bare = not _PROSE_OR_DELIMITER.search(answer)
    return parse(f"\\boxed{{{answer.removesuffix('.')}}}" if is_bare else answer)


NUMBER, CHOICE = Number(), Choice()
KINDS: dict[str, Kind] = {"number": NUMBER, "choice": CHOICE, "text": Text(), "math": Math()}

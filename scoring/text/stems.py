"""NLTK's stemmers, chosen by language, with each word stemmed once in a process."""

from collections.abc import Callable
from functools import cache, lru_cache

_SNOWBALL = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nb": "norwegian",
    "nl": "dutch",
    "nn": "norwegian",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
# Some stemmers take time quadratic in a word's length, and nothing this long is a word.
LONGEST_WORD = 256


def stemmer_name(language: str) -> str | None:
    if language == "en":
        return "porter"
    return f"snowball-{_SNOWBALL[language]}" if language in _SNOWBALL else None


@cache
def stemmer(name: str) -> Callable[[str], str]:
    from nltk.stem import PorterStemmer, SnowballStemmer

    chosen = PorterStemmer() if name == "porter" else SnowballStemmer(name.removeprefix("snowball-"))
    stem: Callable[[str], str] = lru_cache(maxsize=2**17)(chosen.stem)
    return lambda word: stem(word) if len(word) <= LONGEST_WORD else word

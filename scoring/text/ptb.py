"""An imitation of Stanford's Penn Treebank tokenizer as caption scoring uses it: lower case, punctuation dropped.

It is not exact; docs/metrics.md gives the measured agreement.
"""

import re

_LETTER = r"[^\W\d_]"
_ALNUM = r"[^\W_]"
_CLITIC = rf"(?:n't|'(?:s|m|d|re|ve|ll))(?!{_LETTER})"
_ABBREVIATION = (
    "mr|mrs|ms|dr|prof|st|ave|blvd|rd|mt|ft|jr|sr|inc|co|corp|ltd|bros|dept|etc|vs|"
    "jan|feb|mar|apr|jun|jul|aug|sep|sept|oct|nov|dec"
)
# Where several match, the first wins.
_TOKEN = re.compile(
    "|".join(
        [
            r"(?:can(?=not\b)|gon(?=na\b)|wan(?=na\b)|got(?=ta\b)|(?:lem|gim)(?=me\b))",
            r"[a-z]++(?![^\s,])",  # most words, settled quickly
            r"-(?:lrb|rrb|lsb|rsb|lcb|rcb)-",
            r"https?://[^\s\"<>|()]*[^\s\"<>|().!?{},-]",
            rf"{_ALNUM}[\w.]{{0,63}}@\w+(?:\.\w+)*",
            rf"(?:[a-z](?:\.[a-z])+\.|(?:{_ABBREVIATION})\.|no\.(?= ?\d)|[a-z]\.(?= .))(?!{_LETTER})",
            rf"{_LETTER}++\.(?=[,;:])",
            rf"[a-z]+?(?=n't(?!{_LETTER}))",
            _CLITIC,
            r"'n'|'(?:n|em|til|till|cause|[2-9]0s)\b|y'(?=all\b)|ma'am\b",
            rf"\d+(?:[.,]\d+)+(?:-{_ALNUM}+)+",
            r"[-+]?\d*(?:[.:,]\d+)+|[-+]\d+",
            rf"{_LETTER}{_ALNUM}*+(?:[.!?]{_LETTER}{_ALNUM}*+)++(?:-{_ALNUM}+)*",
            rf"(?:[dol]'(?={_ALNUM}{{2}})(?!(?:ll|re|ve)\b))?{_ALNUM}++(?:(?:[-_/\0]|(?<=-[dol])'){_ALNUM}++)*",
            rf"#{_LETTER}+|@{_LETTER}\w*",
            r"[?!]{2,}|\*+|_+|\.{2,}|-{2,}",
            r"[^\s\0\u200b-\u200f\ufeff\ufe0f\U00010000-\U0010ffff]",
        ]
    )
)
_DROPPED = re.compile(r"""['"`?!,:;]|\.+|-+""")
# Only between capitals, as in AT&T, does an ampersand stay inside a word. A NUL holds its place through lower-casing.
_FIRM = re.compile(r"(?<=[A-Z])&(?=[A-Z])")
_PLAIN = str.maketrans(
    {
        **dict.fromkeys("‘’", "'"),
        **dict.fromkeys("“”«»…–—", ' " '),
        **dict.fromkeys("\0\u00ad"),
        "£": " # ",
        "€": " $ ",
        "¢": " cents ",
        "½": " 1/2 ",
        "¼": " 1/4 ",
        "¾": " 3/4 ",
    }
)
_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}


def ptb_words(text: str) -> list[str]:
    if not text.isascii() or "\0" in text:
        text = text.translate(_PLAIN)
    if "&" in text:
        text = _FIRM.sub("\0", text.replace("&amp;", "&"))
    return [
        token if token.isalnum() else _BRACKETS.get(token, token.replace("\0", "&"))
        for token in _TOKEN.findall(text.lower())
        if token.isalnum() or not _DROPPED.fullmatch(token)
    ]

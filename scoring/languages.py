"""Language tags, reduced to what metrics tell apart."""

import re

# The languages that some metric treats specially, as FLORES and ISO 639-3 spell them.
_THREE_LETTERS = {
    "ara": "ar",
    "arb": "ar",
    "cmn": "zh",
    "dan": "da",
    "deu": "de",
    "eng": "en",
    "fin": "fi",
    "fra": "fr",
    "hun": "hu",
    "ita": "it",
    "jpn": "ja",
    "kor": "ko",
    "nld": "nl",
    "nno": "nn",
    "nob": "nb",
    "nor": "no",
    "por": "pt",
    "ron": "ro",
    "rus": "ru",
    "spa": "es",
    "swe": "sv",
    "zho": "zh",
}


def primary_language(tag: str | None) -> str | None:
    """zh for zh-Hans, zh_CN and zho_Hant alike."""
    code = re.split("[-_]", tag or "")[0].lower()
    return _THREE_LETTERS.get(code, code) or None

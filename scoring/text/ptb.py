"""An imitation of Stanford's Penn Treebank tokenizer as caption scoring uses it: lower case, punctuation dropped."""

import re

_TOKEN = re.compile(r"\w+(?=n't)|n't|'\w+|\w+(?:-\w+)*")


def ptb_words(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())

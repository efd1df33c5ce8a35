"""Derive METEOR's synonym table from WordNet 3.0's database files.

    apt-get install wordnet-base && python scripts/build_wordnet.py [/usr/share/wordnet]

The table is sorted lines of tab-separated fields, so that it is searched as it is read, with no parsing. A line is a
word, then a field for each thing WordNet knows about it. `n`, `v`, `a` or `r` opens a field that lists its synonyms as
that part of speech; `N`, `V`, `A` or `R` opens one that lists the base forms of an irregular inflection. Among
synonyms `=` stands for the word itself, and collocations (lemmas with `_`) are left out.
"""

import gzip
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "scoring" / "text" / "data" / "wordnet.tsv.gz"
PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}


def records(path: Path) -> Iterator[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return (line.split() for line in lines if not line.startswith(" "))  # the licence is indented


def table(folder: Path) -> bytes:
    fields = defaultdict(list)
    for tag, name in PARTS_OF_SPEECH.items():
        lemmas = {}
        for offset, _, _, count, *rest in records(folder / f"data.{name}"):
            # An adjective may carry its position, as in galore(ip).
            words = (re.sub(r"\(.*\)$", "", word) for word in rest[: 2 * int(count, 16) : 2])
            lemmas[offset] = [word for word in words if "_" not in word]
        for word, _, count, *rest in records(folder / f"index.{name}"):
            synonyms = {"=" if lemma == word else lemma for offset in rest[-int(count) :] for lemma in lemmas[offset]}
            if synonyms:
                fields[word].append(tag + " ".join(sorted(synonyms)))
        # Of two lines for one form the later counts, as in NLTK.
        for form, bases in {form: bases for form, *bases in records(folder / f"{name}.exc")}.items():
            fields[form].append(tag.upper() + " ".join(bases))
    return "\n".join(sorted("\t".join([word, *known]) for word, known in fields.items())).encode()


def notice(folder: Path) -> str:
    lines = (folder / "data.noun").read_text(encoding="utf-8").splitlines()
    return "".join(re.sub(r"^ +\d+ ?", "", line).rstrip() + "\n" for line in lines if line.startswith(" "))


if __name__ == "__main__":
    source = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/wordnet")
    TABLE.write_bytes(gzip.compress(table(source), mtime=0))
    TABLE.with_name("WORDNET-LICENSE.txt").write_text(notice(source), encoding="utf-8")
    print(f"{TABLE}: {TABLE.stat().st_size:,} bytes")

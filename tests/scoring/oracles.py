"""The reference scorers, called with references arranged by item, and the real data to run them on."""

import csv
import json
import shutil
import subprocess
import warnings
from itertools import zip_longest
from pathlib import Path

WORDNET = Path("/usr/share/wordnet")


def lines(path):
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def wmt_references(folder, order="AB"):
    return list(zip(*(lines(folder / f"ref.{name}.txt") for name in order), strict=True))


def e2e_references(folder):
    by_input = {}
    for row in table(folder / "testset_w_refs.csv"):
        by_input.setdefault(row["mr"], []).append(row["ref"])
    return list(by_input.values())


def e2e_outputs(path):
    rows = [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    outputs = [row.split("\t")[1].strip() for row in rows[1:]]
    return [text[1:-1] if text[0] == text[-1] and text[0] in "'\"" else text for text in outputs]


def coco_captions(folder):
    """The predictions, and each one's references."""
    by_image = {}
    for row in json.loads((folder / "annotations.json").read_text(encoding="utf-8"))["annotations"]:
        by_image.setdefault(row["image_id"], []).append(row["caption"])
    results = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    return [row["caption"] for row in results], [by_image[row["image_id"]] for row in results]


def streams(references):
    """sacreBLEU's layout: one list for each reference, with None where an item has fewer."""
    return [list(stream) for stream in zip_longest(*references)]


def coco_layout(predictions, references):
    return dict(enumerate(map(list, references))), {item: [text] for item, text in enumerate(predictions)}


def nltk_wordnet(folder):
    """NLTK's reader over Debian's files, which lack two files that it opens but METEOR does not use."""
    import nltk
    from nltk.corpus import wordnet

    corpus = folder / "corpora" / "wordnet"
    corpus.mkdir(parents=True)
    for path in WORDNET.iterdir():
        if path.is_file():
            shutil.copyfile(path, corpus / path.name)
    (corpus / "lexnames").write_text("".join(f"{number:02}\tfile{number}\t0\n" for number in range(45)))
    (corpus / "index.sense").write_text("")
    nltk.data.path.insert(0, str(folder))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about multilingual data, which is not needed
        wordnet.ensure_loaded()
    return wordnet


def stanford_tokens(texts):
    """What pycocoevalcap's Java tokenizer gives. Its own wrapper writes into site-packages, so this runs the jar."""
    from pycocoevalcap.tokenizer import ptbtokenizer

    jar = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)
    command = ["java", "-cp", jar, "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
    text = "\n".join(" ".join(text.split()) for text in texts)
    output = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    rows = output.removesuffix("\n").split("\n")
    return [[word for word in row.split() if word not in ptbtokenizer.PUNCTUATIONS] for row in rows]

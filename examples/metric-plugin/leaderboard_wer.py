"""Word error rate: a plug-in metric where lower is better."""

import scoring


class WordErrorRate(scoring.TextMetric):
    name = "wer"
    title = "WER"
    summary = "Word edits needed to reach the first reference, for each of its words."
    scale = None  # insertions can take it past 1
    higher_is_better = False
    options = (scoring.Option.flag("lowercase", "ignore case"),)

    def index(self, references):
        return [self.words(texts[0]) for texts in references]

    def measure(self, index, predictions, progress):
        pairs = zip(map(self.words, predictions), index, strict=True)
        return [(edits(words, reference), len(reference)) for words, reference in pairs]

    def combine(self, sums, items):
        return sums[:, 0] / sums[:, 1].clip(min=1)

    def words(self, text):
        return (text.lower() if self.settings["lowercase"] else text).split()


def edits(words, reference):
    row = list(range(len(reference) + 1))
    for done, word in enumerate(words, 1):
        above, row = row, [done]
        for at, wanted in enumerate(reference):
            row.append(min(above[at] + (word != wanted), above[at + 1] + 1, row[at] + 1))
    return row[-1]

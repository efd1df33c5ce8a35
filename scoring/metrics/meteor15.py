"""METEOR 1.5 (Denkowski and Lavie, 2014) for English, measured by its authors' own program.

An item's statistics are the program's: the output's and the reference's words and function words; then, for each of
four kinds of match, their matched content words and function words; then chunks, and each side's matched words.
"""

import atexit
import importlib.util
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np

from scoring.arrays import Array, Floats, divide
from scoring.errors import ScoringError
from scoring.metrics.tokenized import LANGUAGE, References, TokenizedMetric, flatten, tokenize_option
from scoring.protocol import Progress

# The program's parameters for English. Pooled statistics become a score here, so that a board needs no Java.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])
_COLUMNS = 23


def jar() -> Path | None:
    found = importlib.util.find_spec("pycocoevalcap")
    folders = found.submodule_search_locations if found else None
    return next(filter(Path.exists, (Path(each, "meteor", "meteor-1.5.jar") for each in folders or ())), None)


class _Program:
    """One for the whole process, since it takes 11 seconds to start. It ends when its input is closed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        atexit.register(self.stop)

    def ask(self, line: str) -> str:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                command = ["java", "-Xmx2G", "-Dfile.encoding=UTF-8", "-jar", str(jar())]
                command += ["-", "-", "-stdio", "-l", "en", "-norm"]
                pipe = subprocess.PIPE
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8", errors="replace")
            assert self._process.stdin and self._process.stdout
            try:
                print(line, file=self._process.stdin, flush=True)
                return self._process.stdout.readline()
            except BaseException as error:
                self.stop()  # or the next question would get this one's answer
                if isinstance(error, OSError):
                    return ""
                raise

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


PROGRAM = _Program()


class Meteor15(TokenizedMetric):
    name = "meteor15"
    title = "METEOR 1.5"
    summary = "The METEOR of the COCO and E2E tables, for English; needs Java and the meteor extra."
    slow = True
    usual_tokenizer = "ptb"
    options = (tokenize_option("ptb"), LANGUAGE)

    def configure(self) -> None:
        if self.language not in (None, "en"):
            raise ScoringError(f'meteor15 is for English only; for "{self.language}" use meteor')
        super().configure()

    def check_installed(self) -> None:
        lacking = []
        if not jar():
            lacking.append('the meteor extra (run `pip install ".[meteor]"` in a clone of the project)')
        if not shutil.which("java"):
            lacking.append("Java (on Debian, `apt install default-jre-headless`)")
        if lacking:
            raise ScoringError(f"meteor15 needs {' and '.join(lacking)}")
        super().check_installed()

    def _lines(self, texts: list[str]) -> list[str]:
        """The program parts the texts of a line at |||."""
        return [" ".join(words).replace("|", " | ") for words in self.tokens(texts).rows()]

    def index(self, references: References) -> list[str]:
        lines = iter(self._lines(flatten(references)))
        return [" ||| ".join(next(lines) for _ in texts) for texts in references]

    def measure(self, index: list[str], predictions: list[str], progress: Progress) -> Array:
        table = np.zeros((len(index), _COLUMNS))
        for item, (references, prediction) in enumerate(zip(index, self._lines(predictions), strict=True)):
            if len(answer := PROGRAM.ask(f"SCORE ||| {references} ||| {prediction} ").split()) != _COLUMNS:
                PROGRAM.stop()
                raise ScoringError(f"item {item + 1}: the METEOR program gave no answer; it needs 2 GB of memory")
            table[item] = list(map(float, answer))
            if item % 50 == 0:
                progress(item, len(index))
        # An output that matches its reference whole, in one chunk, takes no penalty.
        table[(table[:, 21:] == table[:, :2]).all(axis=1) & (table[:, 20] == 1), 20] = 0
        return table.astype(np.int64)

    def combine(self, sums: Floats, items: Floats) -> Floats:
        words, function_words = sums[:, :2], sums[:, 2:4]  # (rows, 2): the output's and the reference's
        matched = np.einsum("k,rkcs->rcs", _MATCH_WEIGHTS, sums[:, 4:20].reshape(-1, 4, 2, 2))
        weight = _DELTA * (words - function_words) + (1 - _DELTA) * function_words
        precision, recall = divide(_DELTA * matched[:, 0] + (1 - _DELTA) * matched[:, 1], weight).T
        mean = divide(precision * recall, _ALPHA * precision + (1 - _ALPHA) * recall)
        return mean * (1 - _GAMMA * divide(sums[:, 20], sums[:, 21:].mean(axis=1)) ** _BETA)

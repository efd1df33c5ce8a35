"""Inspect: one JSON document, or a zip (.eval) with a member for the header and one for each sample and epoch."""

import copy
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any

from leaderboard.reading.formats.logs import model
from leaderboard.reading.formats.logs.damage import naming_damage
from leaderboard.reading.formats.logs.inspect_figures import Scored, add_figures
from leaderboard.reading.formats.logs.model import Log, LogItem, Reading
from leaderboard.reading.formats.logs.stream import JsonStream
from leaderboard.reading.refusal import count, quote, refusal
from leaderboard.reading.upload import File

HARNESS = "Inspect"
_ZSTANDARD = 93


def is_json(head: str) -> bool:
    starts_so = re.match(r'\s*\{\s*"(?:version|status|eval|plan|results|stats|samples|reductions|logging)"\s*:', head)
    return bool(starts_so and re.search(r'"eval"\s*:\s*\{', head)) and '"task' in head


def read_json(file: File, reading: Reading) -> Log:
    samples = _Samples(reading)
    header: dict[str, Any] = {}
    with naming_damage(lambda: samples.where), file.open() as stream:
        document = JsonStream(stream, reading.limits)
        for key in document.keys():  # noqa: SIM118
            if key == "samples":
                _require_success(header)
                for _ in document.elements():
                    samples.add(document.value())
            elif key == "reductions":
                samples.add_reductions(document)
            else:
                header[key] = document.value()
        return samples.as_log(header)


def read_eval(file: File, reading: Reading) -> Log:
    samples, limits = _Samples(reading), reading.limits
    samples.where = "as a zip, as when its run was cut short"
    with naming_damage(lambda: samples.where), file.open() as stream, zipfile.ZipFile(stream) as archive:
        # A sample that was tried again is there twice, and the later one counts.
        members = {member.filename: member for member in archive.infolist()}
        if "header.json" not in members:
            raise refusal("the run was cut short, or is still going: the log has no results; finish it with eval-retry")
        wanted = [member for name, member in members.items() if re.fullmatch(r"samples/.*\.json", name, re.DOTALL)]
        limits.check("unpacked_bytes", sum(member.file_size for member in wanted))
        _require_success(header := _member(archive, members["header.json"], reading))
        for member in wanted:
            samples.where = f"in {member.filename}"
            samples.add(_member(archive, member, reading))
        if reductions := members.get("reductions.json"):
            samples.where = "in reductions.json"
            limits.check("unpacked_bytes", reductions.file_size)
            with _opened(archive, reductions) as content:
                samples.add_reductions(JsonStream(content, limits))
        return samples.as_log(header)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, reading: Reading) -> Any:
    reading.limits.check("log_item_bytes", member.file_size)
    with _opened(archive, member) as stream:
        content = stream.read(member.file_size)
    if zlib.crc32(content) != member.CRC:
        raise ValueError("its checksum is wrong")
    return json.loads(content)


def _opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return archive.open(member)
    if member.compress_type != _ZSTANDARD:
        raise ValueError("it is compressed with neither Deflate nor Zstandard")
    import pyarrow

    # zipfile knows Zstandard only from Python 3.14 on, and does not bound its output. So it is asked for the raw bytes.
    raw = copy.copy(member)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
    del raw.CRC
    return io.BufferedReader(_Bounded(pyarrow.CompressedInputStream(archive.open(raw), "zstd"), member.file_size))


class _Bounded(io.RawIOBase):
    """A stream that ends at the size that its zip declares."""

    def __init__(self, stream: Any, size: int) -> None:
        self._stream, self._left = stream, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)


def _require_success(header: dict[str, Any]) -> None:
    if (status := header.get("status", "success")) != "success":
        error = str((header.get("error") or {}).get("message") or "")
        cause = f"its status is {quote(str(status))}" + (f", with {quote(error)}" if error else "")
        raise refusal(f"the run was cut short: {cause}; finish it with inspect eval-retry")


class _Samples:
    """Gathers what is needed of each sample, so that only one is in memory at a time."""

    def __init__(self, reading: Reading) -> None:
        self.where = "at its start"
        self._reading = reading
        self._items: dict[str, tuple[int, LogItem]] = {}
        """Each as its first epoch has it."""
        self._outputs: dict[str, dict[int, list[str]]] = {}
        self._failures: dict[str, str] = {}
        self._scored = Scored()

    def add(self, sample: dict[str, Any]) -> None:
        item, epoch = str(sample["id"]), int(sample.get("epoch", 1))
        self.where = f"at the sample {quote(item)}"
        if epoch in (outputs := self._outputs.setdefault(item, {})):
            raise ValueError(f"its epoch {epoch} is there twice")
        outputs[epoch] = self._reading.kept(_outputs(sample))
        if item not in self._items or epoch < self._items[item][0]:
            self._items[item] = epoch, _item(sample)
        if not self._scored.add(item, epoch, sample) and sample.get("error"):
            self._failures[item] = str(sample["error"].get("message"))[:200] or "an error"
        self._reading.limits.check("log_items", len(self._items))
        self.where = f"after the sample {quote(item)}"

    def add_reductions(self, stream: JsonStream) -> None:
        for _ in stream.elements():
            reduction: dict[str, Any] = {}
            for key in stream.keys():  # noqa: SIM118
                reduction[key] = list(_reduced(stream)) if key == "samples" else stream.value()
            self._scored.add_reduction(reduction)

    def as_log(self, header: dict[str, Any]) -> Log:
        self.where = "in its header"
        _require_success(header)
        about = header["eval"]
        log = Log(HARNESS, str(about["task"]), self._whole_items(header), [], model=str(about["model"]))
        log.started = datetime.fromisoformat(about["created"]).astimezone(UTC).isoformat(timespec="seconds")
        log.run = f"{about.get('run_id', '')}/{about.get('task_id', '')}"
        if len(log.items) < (whole := about.get("dataset", {}).get("samples") or 0):
            log.notes.append(f"the harness was limited to {len(log.items):,} of the {whole:,} items")
        add_figures(log, self._scored, header)
        return log

    def _whole_items(self, header: dict[str, Any]) -> list[LogItem]:
        if not self._items:
            raise refusal("the log has no samples; run Inspect again without --no-log-samples")
        self._require_all(header)
        for name, (_, item) in self._items.items():
            epochs = self._outputs[name]
            item.outputs = [text for epoch in sorted(epochs) for text in epochs[epoch]]
            item.error = self._failures.get(name)
        # Samples are written as they finish.
        return [self._items[name][1] for name in sorted(self._items, key=_with_numbers_padded)]

    def _require_all(self, header: dict[str, Any]) -> None:
        about = header["eval"]
        epochs = about.get("config", {}).get("epochs") or 1
        for item in map(str, about.get("dataset", {}).get("sample_ids") or self._items):
            if (have := len(self._outputs.get(item, ()))) < epochs:
                raise refusal(f"the run was cut short: the sample {quote(item)} has {have} of {count(epochs, 'epoch')}")
        total = (header.get("results") or {}).get("total_samples") or 0
        if (have := sum(map(len, self._outputs.values()))) < total:
            raise refusal(f"the run was cut short: the log has {have} of its {total} samples")


def _with_numbers_padded(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _reduced(stream: JsonStream) -> Iterator[dict[str, Any]]:
    for _ in stream.elements():
        score = stream.value()
        yield {"sample_id": score.get("sample_id"), "value": score.get("value")}


def _text(content: Any, sample: dict[str, Any]) -> str:
    """A message's text, without reasoning and images. A long one may be kept among the sample's attachments."""
    if not isinstance(content, str):
        parts = (part for part in content or () if isinstance(part, str) or part.get("type") == "text")
        return "\n".join(_text(part if isinstance(part, str) else part["text"], sample) for part in parts)
    if content.startswith("attachment://"):
        return str(sample.get("attachments", {}).get(content.removeprefix("attachment://"), content))
    return content


def _outputs(sample: dict[str, Any]) -> list[str]:
    """The completion, which is what Inspect's scorers read. A model that said nothing has an empty one."""
    output = sample.get("output") or {}
    choices = output.get("choices") or [{"message": {"content": ""}}]
    return [_text(output.get("completion") or choices[0]["message"]["content"], sample)]


def _said(messages: Any, sample: dict[str, Any]) -> list[str]:
    """The texts of an input, or of the messages before the model's first."""
    if isinstance(messages, str):
        return [_text(messages, sample)]
    texts = []
    for message in messages or ():
        if message.get("role") == "assistant" and message.get("source") != "input":
            break
        texts.append(_text(message.get("content"), sample))
    return texts


def _item(sample: dict[str, Any]) -> LogItem:
    """Choices are often shuffled for each run, so their order is no part of an item or of its prompt."""
    given = sample["input"]
    question = (
        [_text(each.get("content"), sample) for each in given] if isinstance(given, list) else _said(given, sample)
    )
    prompt, choices, target = _said(sample.get("messages"), sample), sample.get("choices") or [], sample.get("target")
    targets = target if isinstance(target, list) else [target]
    if choices:
        by_letter = {chr(ord("A") + at): choice for at, choice in enumerate(choices)}
        targets = [by_letter.get(str(each), each) for each in targets]
        prompt = [_without_choices(text, choices) for text in prompt]
    return LogItem(
        id=str(sample["id"]),
        item_hash=model.hash_of(question, sorted(choices), sorted(map(str, targets))),
        prompt_hash=model.hash_of(prompt),
        outputs=[],
        slices=model.slices_in(sample.get("metadata")),
        text_hashes=list(map(model.text_hash, question[-1:])),
    )


def _without_choices(prompt: str, choices: list[str]) -> str:
    for choice in sorted(choices, key=lambda choice: (-len(choice), choice)):
        prompt = prompt.replace(f") {choice}", ")")
    return prompt

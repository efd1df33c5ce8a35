"""Each limit refuses by name, and small files that describe huge ones are refused under a memory cap."""

import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile

import pyarrow
import pytest

from leaderboard.files import Limits, Target
from leaderboard.reading import columns
from leaderboard.reading.formats import text
from tests.files.samples import TEXTS, TOPICS, parquet, predictions, refused, wmt, workbook, zipped
from tests.prerequisites import need

LINES = "a\nb\nc\nd\n"
ROWS = [(n, "text") for n in range(100)]


@pytest.mark.parametrize(
    ("limit", "value", "name", "content"),
    [
        ("upload_bytes", 7, "a.txt", LINES),
        ("unpacked_bytes", 7, "a.txt.gz", gzip.compress(LINES.encode())),
        ("unpacked_bytes", 7, "a.zip", zipped({"a.txt": LINES})),
        ("unpacked_bytes", 1000, "a.xlsx", workbook(a=ROWS)),
        ("unpacked_bytes", 1000, "a.parquet", parquet({"output": ["x" * 100] * 100})),
        ("archive_members", 2, "a.zip", zipped({"a.txt": LINES, ".a": "", ".b": ""})),
        ("archive_depth", 1, "a.zip", zipped({"a.gz": gzip.compress(LINES.encode())})),
        ("items", 3, "a.txt", LINES),
        ("items", 3, "a.csv", "id,output\n1,a\n2,b\n3,c\n4,d\n"),
        ("items", 3, "a.json", json.dumps(LINES.split())),
        ("items", 3, "a.xlsx", workbook(a=ROWS)),
        ("items", 3, "a.parquet", parquet({"output": LINES.split()})),
        ("items", 3, "a.xml", wmt({'id="d"': {"hyp": "abcd"}})),
        ("columns", 2, "a.csv", "id,output,x\n1,a,b\n"),
        ("cells", 5, "a.csv", "id,output\n1,a\n2,b\n3,c\n4,d\n"),
        ("output_chars", 3, "a.txt", "a\nlong\nc\nd\n"),
        ("nesting", 2, "a.json", '[{"output": "a", "x": [1]}]'),
        ("nesting", 4, "a.xml", wmt({'id="d"': {"hyp": "abcd"}})),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 16 else "",
)
def test_a_limit_names_its_setting(limit, value, name, content):
    message = str(refused(name, content, TEXTS, **{limit: value}))
    assert f"limit of {value:,} " in message
    assert f"LEADERBOARD_MAX_{limit.upper()}" in message


def test_a_file_at_the_limits_is_read():
    limits = {"items": 4, "output_chars": 1, "unpacked_bytes": 8, "archive_members": 1, "archive_depth": 1}
    assert predictions("a.zip", zipped({"a.txt": LINES}), TEXTS, **limits) == LINES.split()


def test_a_long_output_is_read_in_every_text_format():
    outputs = ["word, " * 50_000, "b", "c", "d"]
    table = "id,output\n" + "".join(f'{n},"{each}"\n' for n, each in enumerate(outputs, 1))
    for name, content in (("a.txt", "\n".join(outputs)), ("a.csv", table), ("a.json", json.dumps(outputs))):
        assert predictions(name, content, TEXTS) == outputs


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("LEADERBOARD_MAX_ITEMS", "7")
    assert Limits.from_env() == Limits(items=7)
    monkeypatch.setenv("LEADERBOARD_MAX_NESTING", "deep")
    with pytest.raises(ValueError, match="LEADERBOARD_MAX_NESTING must be a whole number"):
        Limits.from_env()


def with_sheet(xml):
    with zipfile.ZipFile(io.BytesIO(workbook(a=[("x",)]))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped(parts | {"xl/worksheets/sheet1.xml": xml})


def sheet(rows, prolog=""):
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return with_sheet(f'{prolog}<worksheet xmlns="{namespace}"><sheetData>{rows}</sheetData></worksheet>')


def understated_zip():
    data = bytearray(zipped({"a.txt": b"a" * 2**25}))
    directory = data.rindex(b"PK\x01\x02")
    data[directory + 24 : directory + 28] = (8).to_bytes(4, "little")
    return bytes(data)


def repeating_parquet():
    column = pyarrow.DictionaryArray.from_arrays(pyarrow.array([0] * 100_000, "int32"), ["x" * 100_000])
    return parquet({"output": column}, store_schema=False)


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
ENTITIES = f'<!DOCTYPE dataset [<!ENTITY e0 "ha">{ENTITIES}]>'
BOMBS = {
    "zeros.gz": (lambda: gzip.compress(bytes(2**24)) * 200, "UNPACKED_BYTES"),
    "lines.gz": (lambda: gzip.compress(b"\n" * 2**24) * 4, "ITEMS"),
    "nested.zip": (lambda: zipped(dict.fromkeys("abcdefgh", gzip.compress(bytes(2**24)) * 5)), "UNPACKED_BYTES"),
    "understated.zip": (understated_zip, "damaged"),
    "bzip2.zip": (lambda: zipped({"a.txt": LINES}, zipfile.ZIP_BZIP2), "Deflate"),
    "lists.json.gz": (lambda: gzip.compress(b"[" + b"[]," * 10**7), "DOCUMENT_VALUES"),
    "deep.json": (lambda: b"[" * 10**6, "NESTING"),
    "keys.jsonl": (lambda: "".join(f'{{"id": 1, "k{n}": 1}}\n' for n in range(20_000)).encode(), "COLUMNS"),
    "commas.csv.gz": (lambda: gzip.compress(b"id,output\n1" + b"," * 2**25), "OUTPUT_CHARS"),
    "deep.xml": (lambda: b"<dataset>" + b"<p>" * 10**6, "NESTING"),
    "entities.xml": (lambda: f"{ENTITIES}<dataset>&e10;</dataset>".encode(), "entities"),
    "entities.xlsx": (lambda: sheet("&e10;", ENTITIES), "entities"),
    "far-row.xlsx": (lambda: sheet('<row r="999999999"><c r="A999999999"><v>1</v></c></row>'), "ITEMS"),
    "far-columns.xlsx": (lambda: sheet('<row><c r="XFD1"><v>1</v></c></row>' * 50_000), "DOCUMENT_VALUES"),
    "repeats.parquet": (repeating_parquet, "UNPACKED_BYTES"),
    "nulls.parquet": (lambda: parquet({"output": pyarrow.nulls(3 * 10**7)}), "ITEMS"),
}
CAPPED = """
import json, resource, sys
from pathlib import Path
from leaderboard.files import *

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
found, targets = {}, {"task": Target("generation", ["1"], False, None)}
for path in Path(sys.argv[1]).iterdir():
    try:
        read_submission(Upload(path.name, path.read_bytes()), targets, None, Limits(task_factor=10**6))
    except Refused as refusal:
        found[path.name] = str(refusal)
print(json.dumps(found))
"""


@pytest.mark.long
def test_bombs_are_refused_at_the_default_limits_within_a_gigabyte(tmp_path):
    need(sys.platform == "linux", "the memory cap needs Linux")
    for name, (make, _) in BOMBS.items():
        (tmp_path / name).write_bytes(make())
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert {name: found.get(name) for name, (_, cause) in BOMBS.items() if cause not in found.get(name, "")} == {}


def test_damaged_parquet_metadata_is_refused_and_does_not_end_the_process():
    """A column that is optional in its chunks and required in the schema made pyarrow abort."""
    content = parquet({"id": ["a1", "b2", "c3", "d4"], "label": ["sport"] * 4})
    damaged = content.replace(b"\x25\x02\x18\x02id", b"\x25\x00\x18\x02id")
    assert damaged != content
    assert "damaged" in str(refused("run.parquet", damaged, TOPICS))


@pytest.mark.long
def test_a_file_within_the_limits_that_does_not_fit_in_memory_gets_a_clear_error(tmp_path):
    need(sys.platform == "linux", "the memory cap needs Linux")
    (path := tmp_path / "texts.txt.gz").write_bytes(gzip.compress((b"a word " * 140 + b"\n") * 20_000, 1) * 20)
    code = (
        "import psutil, resource, sys, pyarrow.compute, leaderboard.cli.score; from leaderboard.cli import main;"
        "cap = psutil.Process().memory_info().vms + 2**27; resource.setrlimit(resource.RLIMIT_AS, (cap, cap)); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "score", "--gold", path, "-m", "chrf", path], capture_output=True
    )
    assert done.returncode == 1 and b"more memory" in done.stderr and b"Traceback" not in done.stderr


def test_a_table_of_many_blocks_is_read_as_one_of_a_single_block_is(monkeypatch):
    outputs = [f'line {n}, "é"\nand more' if n % 7 else "" for n in range(300)]
    target = Target("generation", list(map(str, range(300))), True, None)
    csv.writer(table := io.StringIO()).writerows([("id", "output"), *list(enumerate(outputs))[::-1]])
    monkeypatch.setattr(text, "BLOCK", 256)
    monkeypatch.setattr(columns, "LONG", 10)
    for encoding in ("utf-8", "utf-16"):
        assert predictions("a.csv.gz", gzip.compress(table.getvalue().encode(encoding)), target) == outputs
    assert refused("a.csv", table.getvalue() + "300,x\n", target).problems[0].line == table.getvalue().count("\n") + 1

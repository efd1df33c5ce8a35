"""Compile an exported table in an article, with the packages that it says it needs."""

import re
import subprocess

from tests.prerequisites import program


def complaints(table, folder):
    """What pdflatex says does not fit the page, or stops at."""
    packages = "".join(re.findall(r"\\usepackage\S+", table))
    document = rf"\documentclass{{article}}{packages}\begin{{document}}" + f"\n{table}\\end{{document}}\n"
    (folder / "table.tex").write_text(document, encoding="utf-8")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "table.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120, check=False)
    log = (folder / "table.log").read_text(errors="replace")
    found = re.findall(r"^(?:Overfull|!|LaTeX Warning: Float too large).*", log, re.MULTILINE)
    return found or ["no page was written"] * ("Output written" not in log)


def smallest_type(table, folder):
    """In points: the 9 of a table's type, less what the most shrunk of its parts is shrunk by."""
    measuring = r"\renewcommand{\resizebox}[3]{\sbox0{#3}\typeout{WIDTH \the\wd0}}"
    complaints(measuring + "\n" + table, folder)
    widths = re.findall(r"^WIDTH ([\d.]+)pt", (folder / "table.log").read_text(errors="replace"), re.MULTILINE)
    return 9 * min(1, 345 / max(map(float, widths)))

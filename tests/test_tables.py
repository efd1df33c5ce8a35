import csv
import io

import pytest
from markdown_it import MarkdownIt

from leaderboard.table_output import Number, OutputTable, render
from tests import latex


def one_cell(text, fmt):
    return render(OutputTable(["name", "score"], [[text, Number(-0.123456789, "-0.12", best=True)]], caption=text), fmt)


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "＝1"])
def test_csv_holds_no_formula_and_keeps_numbers_unrounded(formula):
    assert list(csv.reader(io.StringIO(one_cell(formula, "csv"))))[1] == ["'" + formula, "-0.123456789"]


def test_csv_holds_no_formula_for_a_spreadsheet_that_splits_on_semicolons():
    assert "a;'=1" in one_cell("a;=1", "csv")


@pytest.mark.parametrize(
    "text", ["<b>x</b>", "[a](http://b.example)", "a|b", "*x* _y_ `z`", "&lt;", "back\\", "f1_macro"]
)
def test_markdown_renders_back_to_the_same_text(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(one_cell(text, "markdown"))
    cells = [token.children for token in tokens if token.type == "inline"]
    for children in (cells[2], cells[4]):
        assert [(child.type, child.content) for child in children] == [("text", text)]


def test_latex_spells_out_every_special_character():
    row = one_cell(r"\input{x} 5% & $_#^~ [1]", "latex").splitlines()[7]
    assert row == (
        r"\textbackslash{}input\{x\} 5\% \& \$\_\#\textasciicircum{}\textasciitilde{} {[}1{]} & \textbf{-0.12} \\"
    )


@pytest.mark.parametrize("fmt", ["table", "csv", "markdown", "latex"])
def test_no_format_passes_on_a_terminal_escape(fmt):
    assert not set(one_cell("\x1b[31m\x9b\u202e\r", fmt)) & set("\x1b\x9b\u202e\r")


def test_latex_sets_accents_and_names_the_engine_for_other_scripts(tmp_path):
    assert latex.complaints(one_cell("Łódź--naïve_#1", "latex"), tmp_path) == []
    assert "needs xelatex or lualatex" in latex.complaints(one_cell("Система", "latex"), tmp_path)[0]


def test_a_wide_latex_table_is_continued_in_legible_type_without_its_empty_columns(tmp_path):
    tasks = [f"task_{'name_' * (at % 8)}{at}" for at in range(21)]
    names = ["svm", "meta-llama/Meta-Llama-3.1-405B-Instruct-FP8", "W" * 80, "a system of many words " * 4] * 12
    rows = [[at, name, None, *[Number(0.5, "0.5000", best=not at)] * 21, ""] for at, name in enumerate(names)]
    wide = OutputTable(["rank", "system", "params", *tasks, "note"], rows, "A caption. " * 40, row_heads=["system"])
    table = render(wide, "latex")
    assert table.count("0.5000") == 21 * len(names) and "params" not in table and "note" not in table
    assert table.count("system &") == table.count(r"\begin{tabular}")
    assert latex.complaints(table, tmp_path) == []
    assert latex.smallest_type(table, tmp_path) >= 7

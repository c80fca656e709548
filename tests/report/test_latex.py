import shutil
import subprocess

import pytest

from synref_core.report.tables import table_latex

AWKWARD = ["[1] a_b & 5 % ~^ {x} $ # <|>", "* p ≤ 0.05", "MFCC Δ", "–", "word " * 30]


def test_a_minus_is_not_a_hyphen():
    text = table_latex("Tables 4-5", ["gain"], [["-0.3 [-1.0, 0.4]"]])
    assert "Tables 4-5" in text
    assert "$-$0.3 {[}$-$1.0, 0.4]" in text


def test_a_long_table_continues_and_keeps_every_row():
    text = table_latex("Rows", ["name"], [[f"row {i}"] for i in range(60)])
    assert text.count(r"\begin{table}") == 3
    assert text.count("row ") == 60


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_awkward_text_compiles_and_fits_the_page(tmp_path):
    table = table_latex(" ".join(AWKWARD[:4]), AWKWARD, [AWKWARD, AWKWARD[1:] + AWKWARD[:1]] * 2)
    preamble = r"\documentclass{article}\usepackage{array,booktabs,graphicx}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{preamble}\n{table}\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "t.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull" not in log

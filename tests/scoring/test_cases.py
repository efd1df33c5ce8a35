"""Model-written cases, each a trap that some scorer has fallen into, with the reference scorers' values."""

import json
from pathlib import Path

import pytest

import scoring

CASES = json.loads((Path(__file__).parent / "cases" / "metrics.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    data = {"predictions": case["predictions"], "references": case["references"]}
    if "expected_error" in case:
        with pytest.raises(scoring.ScoringError, match=".*".join(case["expected_error"].split())):
            scoring.score(case["spec"], **data)
    else:
        assert scoring.score(case["spec"], **data).value == pytest.approx(case["expected"], abs=1e-9)

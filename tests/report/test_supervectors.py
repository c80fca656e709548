import pytest

from synref_core.evaluation.detection import AVERAGE
from synref_core.report.supervectors import printed_eers, printed_gains, susas_part


@pytest.mark.parametrize("protocol", ["independent", "dependent"])
def test_published_rows_give_their_printed_improvement(protocol):
    rows = printed_eers()[protocol].drop(AVERAGE, level=1)
    improvement = 100 * (1 - rows["fusion"] / rows["baseline"])
    assert list(improvement) == pytest.approx(list(rows["R.I. (%)"]), abs=0.02)


@pytest.mark.parametrize("part", ["Simulated", "Actual"])
def test_table_6_is_named_as_the_other_tables_are(part):
    table = printed_eers().loc[part]
    assert susas_part(table.index) == part
    assert list(printed_gains(part)["speaker-independent"]) == list(
        table.loc[AVERAGE, "independent"][:3]
    )

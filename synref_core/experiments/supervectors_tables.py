"""LM09's Tables 2 to 6 from our trials, and the evidence on its claims."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from synref_core.evaluation.detection import equal_error_rates, relative_improvement
from synref_core.evaluation.intervals import Estimate, Scores, average
from synref_core.experiments.supervectors import Outcome, Trials
from synref_core.report.published import published

AVERAGE = "average of all"
PROTOCOLS = {
    "independent": "speaker-independent",
    "dependent": "speaker's cohort",
    "same_speaker": "speaker's cohort, same-speaker trials",
    "whole_cohort": "whole cohort",
    "whole_cohort_same_speaker": "whole cohort, same-speaker trials",
    "own_speech": "same-speaker training and trials",
}
_PRINTED = {
    ("independent", "Simulated"): 2,
    ("independent", "Actual"): 3,
    ("dependent", "Simulated"): 4,
    ("dependent", "Actual"): 5,
}

Rates = Mapping[str, pd.DataFrame]  # `error_rates` by protocol


def error_rates(trials: Trials) -> pd.DataFrame:
    """EERs as `Estimate`s: a column for each system, a row for each emotion and their `AVERAGE`.

    An emotion with no target or no non-target trial has no row. The table is empty if none is left.
    """
    rates = pd.DataFrame(
        {
            system: equal_error_rates(scores, trials.targets, trials.speakers)
            for system, scores in trials.scores.items()
        },
        pd.Index(trials.emotions, name="emotion"),
    )
    rates = rates[[np.isfinite(rate.value) for rate in rates.iloc[:, 0]]]
    if len(rates):
        rates.loc[AVERAGE] = [average(list(rates[system])) for system in rates]
    return rates


def rates_by_protocol(outcome: Outcome) -> dict[str, pd.DataFrame]:
    """`error_rates` of the protocols that have any."""
    rates = {protocol: error_rates(trials) for protocol, trials in outcome.trials.items()}
    return {protocol: table for protocol, table in rates.items() if len(table)}


def subcorpus(emotions: pd.Index) -> str:
    """The part of SUSAS to compare with: Actual if these are its conditions, else Simulated."""
    return "Actual" if {"medst", "hist", "freefall", "scream"} & set(emotions) else "Simulated"


def eer_table(rates: Rates, protocol: str) -> pd.DataFrame:
    """One of Tables 2 to 5, with LM09's row beside each emotion that has the same name."""
    table = rates[protocol].assign(**{"R.I. (%)": _improvements(rates[protocol], "fusion")})
    part = subcorpus(table.index)
    if number := _PRINTED.get((protocol, part)):
        printed = published(f"lm09-table{number}").rename({"average": AVERAGE})
        table[f"LM09, {part}"] = printed.map("{:.2f}".format).agg(" / ".join, axis=1)
    return table.map(_blank_if_undefined)


def printed_tables() -> pd.DataFrame:
    """LM09's Tables 2 to 5 as printed, with the two protocols side by side."""

    def side_by_side(part: str) -> pd.DataFrame:
        numbers = {name: _PRINTED[name, part] for name in ("independent", "dependent")}
        return pd.concat({name: published(f"lm09-table{n}") for name, n in numbers.items()}, axis=1)

    parts = {part: side_by_side(part) for part in ("Simulated", "Actual")}
    return pd.concat(parts, names=["SUSAS"]).map("{:.2f}".format)


def speaker_gain(rates: Rates, protocol: str, system: str) -> dict[str, Estimate]:
    """A system's mean EER without and with speaker models, over the emotions that both have."""
    shared = rates["independent"].index.intersection(rates[protocol].index).drop(AVERAGE)
    if shared.empty:
        return {}
    before, after = (average(list(rates[p].loc[shared, system])) for p in ("independent", protocol))
    gain = relative_improvement(before, after)
    return {"speaker-independent": before, "speaker-dependent": after, "R.I. (%)": gain}


def protocol_table(rates: Rates) -> pd.DataFrame:
    """Table 6, for each speaker-dependent protocol."""
    # The paper's Table 6 swaps the names of the subcorpora that its Tables 2 to 5 use.
    part = subcorpus(rates["independent"].index)
    printed = published("lm09-table6").drop(part).set_index("system").map("{:.2f}".format)
    beside = dict.fromkeys(("dependent", "whole_cohort"), printed.agg(" / ".join, axis=1))
    rows = [
        {"protocol": PROTOCOLS[protocol], "system": system}
        | speaker_gain(rates, protocol, system)
        | {f"LM09, {part}": beside[protocol][system] if protocol in beside else None}
        for protocol in _dependent_protocols(rates)
        for system in rates[protocol]
    ]
    return pd.DataFrame(rows).map(_blank_if_undefined)


def eer_scores(rates: pd.DataFrame, metric: str = "eer") -> Scores:
    """Each EER by `(emotion, system, metric)`, and each system's improvement on the baseline."""
    scores = {(emotion, system, metric): rate for (emotion, system), rate in rates.stack().items()}
    for system in rates.columns.drop("baseline"):
        for emotion, gain in _improvements(rates, system).items():
            scores[emotion, system, f"{metric}_improvement"] = gain
    return scores


def independent_scores(rates: Rates) -> Scores:
    """`eer_scores`, and the supervector's mean EER at each size of UBM."""
    by_size = rates["mixtures"].loc[AVERAGE].items()
    sizes = {(AVERAGE, f"supervector_{size}", "eer"): rate for size, rate in by_size}
    return eer_scores(rates["independent"]) | sizes


def dependent_scores(rates: Rates) -> Scores:
    """`eer_scores` of each speaker-dependent protocol, and its gain on the speaker-independent."""
    scores: Scores = {}
    for protocol in _dependent_protocols(rates):
        metric = "eer" if protocol == "dependent" else f"eer_{protocol}"
        scores |= eer_scores(rates[protocol], metric)
        for system in rates[protocol]:
            if gain := speaker_gain(rates, protocol, system):
                scores[AVERAGE, system, f"{metric}_speaker_gain"] = gain["R.I. (%)"]
    return scores


def claim_evidence(rates: Rates) -> dict[str, Estimate]:
    found = {}
    for protocol in [name for name in ("independent", "dependent") if name in rates]:
        baseline, supervector, fusion = rates[protocol].loc[AVERAGE]
        found[f"{protocol}_eer"] = fusion
        found[f"{protocol}_fusion"] = relative_improvement(baseline, fusion)
        found[f"{protocol}_complement"] = relative_improvement(supervector, fusion)
        found[f"{protocol}_supervector"] = (
            relative_improvement(baseline, supervector)
            if protocol == "dependent"
            else baseline - supervector
        )
    for protocol in _dependent_protocols(rates):
        if protocol != "own_speech" and (gain := speaker_gain(rates, protocol, "fusion")):
            found[f"gain_{protocol}"] = gain["R.I. (%)"]
    return {claim: estimate for claim, estimate in found.items() if np.isfinite(estimate.value)}


def choice_table(**outcomes: Outcome) -> pd.DataFrame:
    choices = {name: outcome.choices.rename(lambda n: n + 1) for name, outcome in outcomes.items()}
    table = pd.concat(choices, names=["protocol", "rotation"]).map("{:g}".format)
    return table.rename(columns=lambda name: name.replace("_c", " C").replace("_", " "))


def untried(outcome: Outcome) -> dict[str, int]:
    """By protocol, how many clips were never a target, for want of training clips of their kind."""
    return {
        protocol: int(np.isnan(trials.scores["fusion"][trials.targets]).sum())
        for protocol, trials in outcome.trials.items()
        if protocol in PROTOCOLS
    }


def score_sheet(trials: Trials) -> pd.DataFrame:
    """Every score of a protocol that has one row for each clip."""
    truth = trials.emotions[trials.targets.argmax(axis=1)]
    scores = {
        f"{system} {emotion}": column
        for system, values in trials.scores.items()
        for emotion, column in zip(trials.emotions, values.T, strict=True)
    }
    return pd.DataFrame({"file": trials.files, "speaker": trials.speakers, "truth": truth} | scores)


def _dependent_protocols(rates: Rates) -> list[str]:
    return [protocol for protocol in list(PROTOCOLS)[1:] if protocol in rates]


def _improvements(rates: pd.DataFrame, system: str) -> pd.Series:
    return rates["baseline"].combine(rates[system], relative_improvement)


def _blank_if_undefined(cell: object) -> object:
    return None if isinstance(cell, Estimate) and np.isnan(cell.value) else cell

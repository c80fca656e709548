"""Which turns make up a session, and who hears which session in which condition."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from synref_core.corpus.traces import DIMENSIONS
from synref_core.errors import SynrefError
from synref_core.fingerprint import digest
from synref_core.perception.raters import MIN_SPREAD, MIN_TURNS
from synref_core.settings import Perception

CONDITIONS = ("natural", "synthetic", "aligned")
LEAD_IN = 2.0  # seconds of silence before the first turn


def candidate_turns(table: pd.DataFrame, settings: Perception, seed: int) -> pd.DataFrame:
    """The rows that sessions may draw on, in playing order, from a speaker for each session.

    Files are shuffled, and segments of one file stay in the order in which they were spoken.
    """
    files = table["id"].where(table["start"].isna(), table["id"].str.rsplit("@", n=1).str[0])
    shuffled = table.assign(_draw=[digest(seed, name) for name in files])
    shuffled = shuffled.sort_values(["_draw", "start", "id"]).drop(columns="_draw")
    most_turns = int(settings.session_seconds / settings.pause_seconds) + 1
    counts = shuffled.groupby("speaker", sort=False).size().clip(upper=most_turns // 3 + 1)
    speakers = counts.sort_values(ascending=False, kind="stable").index[: settings.sessions]
    sessions_each = -(-settings.sessions // max(len(speakers), 1))
    chosen = shuffled[shuffled["speaker"].isin(speakers)]
    return chosen.groupby("speaker").head(most_turns * sessions_each).reset_index(drop=True)


def sample_turns(table: pd.DataFrame, n: int, seed: int) -> pd.DataFrame:
    """Up to `n` rows, drawn evenly from the speakers."""
    draws = table["id"].map(lambda name: digest(seed, name))
    order = pd.DataFrame({"round": draws.groupby(table["speaker"]).rank(), "draw": draws})
    return table.loc[order.sort_values(["round", "draw"]).index[:n]].sort_values(["speaker", "id"])


def cut_sessions(turns: pd.DataFrame, settings: Perception) -> pd.DataFrame:
    """Number the `session` of turns that have `seconds`, and drop those that are not needed."""
    slots = turns["seconds"] + settings.pause_seconds
    elapsed = slots.groupby(turns["speaker"]).cumsum() - slots / 2
    stretch = elapsed // settings.session_seconds
    length = slots.groupby([stretch, turns["speaker"]]).transform("sum")
    shortfall = (0.5 * settings.session_seconds - length).clip(lower=0)
    # Every speaker's first stretch comes before anyone's second, and stubs come last.
    session = turns.groupby([shortfall, stretch, "speaker"]).ngroup()
    if session.nunique() < settings.sessions:
        raise SynrefError(
            f"The corpus fills only {session.nunique()} of {settings.sessions} sessions. "
            "Lower perception.sessions or perception.session_seconds."
        )
    kept = turns.assign(session=session)[session < settings.sessions]
    return kept.sort_values("session", kind="stable", ignore_index=True)


def lay_out(turns: pd.DataFrame, settings: Perception) -> pd.DataFrame:
    """Give turns with `session`, `condition` and `seconds` a `stimulus`, and times in it.

    A stimulus's name does not show its condition.
    """
    names = [
        f"s{digest(*pair)[:8]}" for pair in turns[["session", "condition"]].to_numpy().tolist()
    ]
    slots = turns["seconds"] + settings.pause_seconds
    start = LEAD_IN + slots.groupby(np.array(names)).cumsum() - slots
    return turns.assign(stimulus=names, start=start, end=start + turns["seconds"])


def stimulus_seconds(turns: pd.DataFrame, settings: Perception) -> pd.Series:
    """Each stimulus runs on after its last turn, so that the slowest rater can finish."""
    return turns.groupby("stimulus")["end"].max() + settings.max_lag


def with_calibration(turns: pd.DataFrame, settings: Perception) -> Perception:
    """`settings`, with `natural_sessions` raised until every listener can be calibrated.

    `turns` has a row for each natural turn, with its `session` and any scores.
    """
    for count in range(settings.natural_sessions, settings.sessions + 1):
        mended = settings.model_copy(update={"natural_sessions": count})
        if not (fault := _calibration_fault(turns, mended)):
            return mended
    raise SynrefError(
        f"Listeners could not be calibrated, even on all {len(turns)} natural turns: {fault}. "
        "Raise perception.sessions or perception.session_seconds, or use another corpus."
    )


def assign_listeners(turns: pd.DataFrame, settings: Perception, seed: int) -> pd.DataFrame:
    """A row for each pass: `rater`, `position`, `dimension`, `session`, `condition`, `stimulus`.

    Everyone hears each session once as synthetic or aligned speech, and a few as natural speech.
    Within a condition, the sessions' numbers of listeners differ by at most one.
    """
    rng = np.random.default_rng(seed)
    n = settings.sessions
    rows = []
    for listener, natural in enumerate(_natural_sessions(settings)):
        if listener % 2 == 0:  # the next listener gets the opposite halves
            halves = rng.permutation(n) % 2
        heard = [(session, "natural") for session in natural]
        heard += [(s, CONDITIONS[1 + (halves[s] + listener) % 2]) for s in range(n)]
        for dimension in DIMENSIONS[:: -1 if listener % 2 else 1]:
            order = rng.permutation(len(heard))
            rows += [(f"L{listener + 1:02d}", dimension, *heard[i]) for i in order]
    passes = pd.DataFrame(rows, columns=["rater", "dimension", "session", "condition"])
    passes.insert(1, "position", passes.groupby("rater").cumcount() + 1)
    stimuli = turns[["session", "condition", "stimulus"]].drop_duplicates()
    return passes.merge(stimuli, how="left", on=["session", "condition"])


def _natural_sessions(settings: Perception) -> np.ndarray:
    """`(n_listeners, n_natural)`. Each lap starts one session further on, to link the listeners."""
    slots = np.arange(settings.listeners * settings.natural_sessions)
    return ((slots + slots // settings.sessions) % settings.sessions).reshape(
        settings.listeners, -1
    )


def _calibration_fault(turns: pd.DataFrame, settings: Perception) -> str:
    heard = np.array([turns["session"].isin(row) for row in _natural_sessions(settings)])
    shared = heard.astype(int) @ heard.T
    # A consensus puts listeners on one scale only if a chain of shared turns joins them all.
    if connected_components(shared >= MIN_TURNS)[0] > 1:
        return f"they must share at least {MIN_TURNS}"
    scores = turns.reindex(columns=list(DIMENSIONS)).astype(float)
    for name in DIMENSIONS if scores.notna().all(axis=None) else ():
        if min(scores[name][row].std(ddof=0) for row in heard) < MIN_SPREAD:
            return f"the corpus's {name} does not vary among them"
    return ""

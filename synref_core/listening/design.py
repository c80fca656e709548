"""Which turns make up a session, and who hears which session in which condition."""

import numpy as np
import pandas as pd

from synref_core.cache import digest
from synref_core.corpus.traces import DIMENSIONS
from synref_core.errors import SynrefError
from synref_core.settings.perception import Perception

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
            "Lower perception.sessions or perception.session_seconds in the study's file."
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


def assign_listeners(turns: pd.DataFrame, settings: Perception, seed: int) -> pd.DataFrame:
    """A row for each pass: `rater`, `position`, `dimension`, `session`, `condition`, `stimulus`.

    Everyone hears each session once as synthetic or aligned speech, and a few as natural speech.
    Within a condition, the sessions' numbers of listeners differ by at most one.
    """
    rng = np.random.default_rng(seed)
    n, per_listener = settings.sessions, settings.natural_sessions
    rows = []
    for listener in range(settings.listeners):
        if listener % 2 == 0:  # the next listener gets the opposite halves
            halves = rng.permutation(n) % 2
        # Each lap round the sessions starts one further on, which links all listeners.
        slots = listener * per_listener + np.arange(per_listener)
        heard = [(session, "natural") for session in (slots + slots // n) % n]
        heard += [(s, CONDITIONS[1 + (halves[s] + listener) % 2]) for s in range(n)]
        for dimension in DIMENSIONS[:: -1 if listener % 2 else 1]:
            order = rng.permutation(len(heard))
            rows += [(f"L{listener + 1:02d}", dimension, *heard[i]) for i in order]
    passes = pd.DataFrame(rows, columns=["rater", "dimension", "session", "condition"])
    passes.insert(1, "position", passes.groupby("rater").cumcount() + 1)
    stimuli = turns[["session", "condition", "stimulus"]].drop_duplicates()
    return passes.merge(stimuli, how="left", on=["session", "condition"])

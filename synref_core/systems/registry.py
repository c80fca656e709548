"""The systems by name."""

from synref_core.corpus.utterance import map_utterances
from synref_core.systems import compare, enhanced, prosodic
from synref_core.systems.system import System

SYSTEMS = {
    "baseline": System(compare.describe_baseline, compare.SelectedSVM, uses_references=False),
    "whitening": System(compare.describe_whitening, compare.SelectedSVM, uses_references=True),
    "supervector": System(
        lambda table, _: map_utterances(prosodic.describe, table, label="Prosody"),
        prosodic.ProsodicFusion,
        uses_references=False,
    ),
    "enhanced": System(enhanced.describe_enhanced, enhanced.BlockKernel, uses_references=True),
    "neural": System(enhanced.describe_neural, enhanced.BlockKernel, uses_references=True),
}

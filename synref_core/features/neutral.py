"""What the method needs of a neutral corpus: fitted on one, or as shipped from LibriSpeech."""

from pathlib import Path

import numpy as np

from synref_core.errors import SynrefError
from synref_core.settings.method import Whitening

SHIPPED_PRIOR = Path(__file__).with_name("librispeech_covariance.npy")


def shipped_prior(whitening: Whitening) -> np.ndarray:
    """The global covariance of LibriSpeech, which `make statistics` refits."""
    prior = np.load(SHIPPED_PRIOR)
    if whitening.window_frames != prior.shape[-1]:
        raise SynrefError(
            f"The shipped global covariance is for windows of {prior.shape[-1]} frames. "
            "Name a `neutral` corpus in the study to use another whitening.window_frames."
        )
    return prior

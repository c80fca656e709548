import numpy as np

from synref_core.corpus.utterance import utterances
from synref_core.whitening import smile
from synref_core.whitening.contours import contrast_contours


def test_warping_frames_approximates_warping_the_waveform(simulated, installed):
    utterance, voices = utterances(simulated)[0], installed("flite:slt,flite:kal16")
    waveform, frames = (
        contrast_contours(utterance, voices, warp) for warp in ("waveform", "frames")
    )
    assert frames.references.shape == waveform.references.shape == (2, *frames.recording.shape)

    def agreement(shift):
        loudness = np.roll(frames.references[0, :, smile.LOUDNESS], shift)
        return np.corrcoef(loudness, waveform.references[0, :, smile.LOUDNESS])[0, 1]

    assert agreement(0) > max(0.97, agreement(-1), agreement(1))

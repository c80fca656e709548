import librosa
import numpy as np

from synref_core.corpus.utterance import utterances
from synref_core.references.warp import speech_mfccs


def test_they_are_librosas_mfccs_standardised_over_the_words(simulated):
    samples = utterances(simulated)[0].audio()
    ours = speech_mfccs(samples, np.array([[20, 60], [70, 90]]))
    window = np.hamming(400)
    # Padding centres each of librosa's 512-sample frames on its own 10 ms.
    power = librosa.feature.melspectrogram(
        y=np.pad(samples, 176),
        sr=16_000,
        n_mels=26,
        n_fft=512,
        hop_length=160,
        win_length=400,
        window=window,
        center=False,
    )
    theirs = librosa.feature.mfcc(S=librosa.power_to_db(power, top_db=60), n_mfcc=13).T
    spoken = theirs[np.r_[20:60, 70:90]]
    np.testing.assert_allclose(ours, (theirs - spoken.mean(0)) / spoken.std(0), atol=2e-3)

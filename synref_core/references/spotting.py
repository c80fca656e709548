"""Word spotting: a slower search than forced alignment, which allows other sounds between words.

A shout or a whisper fits the acoustic model badly whatever it says, but fits its own words better
than it fits others. So a sentence is scored here against decoys, on the same recording.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from pocketsphinx import Decoder
from scipy import ndimage, signal

from synref_core.corpus.audio import HOP, SAMPLE_RATE, to_pcm

_COMMON_WORDS = """
    a i oh are or the to of and in it is you he we she they was for on that with as at be by this
    had not but from have an one all were when there can said use each which do how if will up out
    many then them some her would make like time look two more go see no way could people my than
    first water been call who now find long down day did get come made may part over new sound take
    only little work know place year live back give most very after thing our just name good man
    think say great where help through much before line right too mean old any same tell boy follow
    came want show also around form three small set put end does another well large must big even
    such because turn here why ask went men read need land different home move try kind hand picture
    again change off play spell air away animal house point page letter mother answer found study
    still learn should world between country school father never started city thought together
    important children example always second question something remember himself problem morning
    family business possible government understand
    """.split()  # noqa: SIM905
_STRAY = 1e-6  # low enough that only a laugh or the like is set aside, and no part of a word
_MARGIN = 15  # frames kept on either side of the words
_PHRASE = 2  # words, after which the search may change from one decoy to another

_ARPABET = dict(
    pair.split("=")
    for pair in """
    aɪ=AY aʊ=AW eɪ=EY oʊ=OW ɔɪ=OY tʃ=CH dʒ=JH ɜːɹ=ER ɚɹ=ER ɑ=AA a=AA æ=AE ʌ=AH ə=AH ɐ=AH ɔ=AO o=AO
    ɛ=EH e=EY ɜ=ER ɚ=ER ɪ=IH ᵻ=IH i=IY ʊ=UH u=UW b=B d=D ð=DH f=F ɡ=G h=HH k=K x=K l=L ɬ=L m=M
    n=N ŋ=NG p=P ɹ=R r=R s=S ʃ=SH t=T ɾ=T ʔ=T θ=TH v=V w=W j=Y z=Z ʒ=ZH
    """.split()  # noqa: RUF001, SIM905
)
PHONES = sorted(set(_ARPABET.values()))
_SOUND = re.compile("|".join(_ARPABET))  # the longer symbols come first


class Segment(NamedTuple):
    word: str  # or `<sil>`, or a stray sound in square brackets
    first: int
    end: int
    log_score: float

    @property
    def is_word(self) -> bool:
        return self.word[0].isalpha()


def decode(decoder: Decoder, samples: np.ndarray) -> list[Segment]:
    """Run the decoder's current search. The result is empty if no path reaches its end."""
    decoder.reinit_feat()  # or the noise estimate of one utterance would reach the next
    decoder.start_utt()
    decoder.process_raw(to_pcm(samples).tobytes(), full_utt=True)
    decoder.end_utt()
    return [
        Segment(
            re.sub(r"\(\d+\)$", "", part.word),
            part.start_frame,
            part.end_frame + 1,
            np.log(max(part.ascore * (1 if part.word[0].isalpha() else part.lscore), 1e-300)),
        )
        for part in decoder.seg() or ()
    ]


def only_words(segments: Sequence[Segment]) -> list[Segment]:
    return [part for part in segments if part.is_word]


def spot(
    samples: np.ndarray, sentences: Sequence[Sequence[str]], stray: float = 0
) -> list[Segment]:
    """Find the best of equally long `sentences`; `stray` is the probability of any other phone."""
    decoder, length = _spotter(stray), len(sentences[0])
    for word in sorted({word for sentence in sentences for word in sentence}):
        _phones(decoder, word)
    fresh, arcs = count(length + 1), []
    for sentence in sentences:
        states = [next(fresh) if i % _PHRASE else i for i in range(length)] + [length]
        arcs += [(states[i], states[i + 1], 1.0, word) for i, word in enumerate(sentence)]
    decoder.add_fsg("sentences", decoder.create_fsg("sentences", 0, length, arcs))
    decoder.activate_search("sentences")
    segments = decode(decoder, samples)
    return segments if len(only_words(segments)) == length else []


def lead_over_decoys(samples: np.ndarray, words: Sequence[str]) -> tuple[float, list[Segment]]:
    """Return the log score per frame by which `words` beat the best decoy, and their places.

    The best decoy is pieced together from many, so even the right words may trail it a little.
    """
    rough = only_words(spot(samples, [words], _STRAY))
    # Laughs and sobs are cut off, or the first and last word would be stretched over them.
    first, end = (max(0, rough[0].first - _MARGIN), rough[-1].end + _MARGIN) if rough else (0, None)
    samples = samples[first * HOP : end and end * HOP]
    own = spot(samples, [words])
    if not own:
        return -np.inf, []
    rival = spot(samples, _decoys(words)) or own
    found = [p._replace(first=p.first + first, end=p.end + first) for p in only_words(own)]
    lead = sum(part.log_score for part in own) - sum(part.log_score for part in rival)
    return lead / sum(part.end - part.first for part in found), found


def denoise(samples: np.ndarray) -> np.ndarray:
    """Apply a Wiener filter, taking the quietest fifth of the recording for its noise."""
    transform = signal.ShortTimeFFT(signal.get_window("hann", 512), 128, SAMPLE_RATE)
    spectra = transform.stft(samples)
    power = ndimage.uniform_filter(np.abs(spectra) ** 2, 5).clip(1e-20)
    total = power.sum(axis=0)
    noise = power[:, total <= np.percentile(total, 20)].mean(axis=1, keepdims=True)
    return transform.istft(spectra * np.maximum(1 - 1.8 * noise / power, 0.12), k1=len(samples))


def pronounce(word: str) -> str:
    """ARPAbet phones for a word that the dictionary lacks, by the eSpeak inside Piper.

    They have no stress: `zinref` gives `Z IH N R EH F`.
    """
    ipa = "".join(symbol for clause in _phonemiser().phonemize("en-us", word) for symbol in clause)
    return " ".join(_ARPABET[sound] for sound in _SOUND.findall(ipa)) or "AH"


@cache
def _phonemiser() -> Any:
    from piper.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()


def _decoys(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Sentences of common words, each about as long as the word that it replaces."""
    decoder, rng = _spotter(0), np.random.default_rng(0)
    n_decoys = np.clip(1000 // len(words), 10, 30)  # fewer for a long text, to bound the search
    lengths = np.array([len(_phones(decoder, word)) for word in _COMMON_WORDS])
    columns = []
    for word in words:
        distance = np.abs(lengths - len(_phones(decoder, word))) + 1.5 * rng.random(len(lengths))
        nearest = [_COMMON_WORDS[i] for i in np.argsort(distance) if _COMMON_WORDS[i] != word]
        columns.append([nearest[i % 20] for i in rng.permutation(n_decoys)])
    return list(zip(*columns, strict=True))


def _phones(decoder: Decoder, word: str) -> list[str]:
    """Look a word up, adding it to the dictionary if it is new."""
    if decoder.lookup_word(word) is None:
        decoder.add_word(word, pronounce(word), update=False)
    return decoder.lookup_word(word).split()


@cache
def _spotter(stray: float) -> Decoder:
    """A decoder whose fillers, which may stand before or after any word, may be any phone."""
    phones = [*(PHONES if stray else ()), "+NSN+", "+SPN+"]
    fillers = [f"[{phone}] {phone}\n" for phone in phones]
    with TemporaryDirectory() as folder:
        path = Path(folder, "fillers")
        path.write_text("".join(fillers), "ascii")
        return Decoder(
            samprate=SAMPLE_RATE,
            lm=None,
            bestpath=False,
            loglevel="FATAL",
            compallsen=not stray,  # slow, and only needed to compare one search with another
            fdict=str(path),
            fillprob=stray or 1e-8,
            beam=1e-200,
            pbeam=1e-200,
            wbeam=1e-150,
        )

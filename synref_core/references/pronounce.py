"""Letter-to-sound for words that the aligner's dictionary lacks, by the eSpeak inside Piper."""

import re
from functools import cache
from typing import Any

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


def pronounce(word: str) -> str:
    """Return ARPAbet phones without stress, such as `Z IH N R EH F` for `zinref`."""
    ipa = "".join(symbol for clause in _phonemiser().phonemize("en-us", word) for symbol in clause)
    return " ".join(_ARPABET[sound] for sound in _SOUND.findall(ipa)) or "AH"


@cache
def _phonemiser() -> Any:
    from piper.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()

"""Small corpora in the licensed corpora's layouts. Their speech and ratings are simulated.

Each builder takes `speak`, from text and speaker to 16 kHz samples, and returns its folder.
Speakers differ in pitch and pace, arousal raises pitch and level, and valence brightens.
"""

import io
import zlib
from functools import cache

import numpy as np
import soundfile
from scipy.signal import lfilter, resample_poly

from synref_core.corpus.audio import SAMPLE_RATE, to_pcm
from synref_core.corpus.licensed import STYLES

from .babble import babble

SENTENCES = [
    "the market closed early today",
    "we walked along the river",
    "please bring another chair",
    "nobody answered the phone",
    "her train leaves at seven",
    "that garden needs more water",
    "they painted the kitchen yellow",
]
SUSAS_WORDS = {"break": "break", "destin": "destination", "histog": "histogram", "zero": "zero"}
IEMOCAP_POINTS = {"ang": (1.5, 4.5), "exc": (4.5, 4), "neu": (3, 3), "sad": (2, 1.5), "xxx": (3, 2)}


def hum(text, speaker=""):
    """A stand-in for speech that depends on the text."""
    return babble(zlib.crc32(f"{text}{speaker}".encode()))[: SAMPLE_RATE // 4]


def semaine(folder, speak=hum, speakers=2, sessions_each=1, turns=3, lag=2.0):
    """Two raters trace each turn's planted values `lag` seconds late; see `semaine_values`."""
    say = _word_by_word(speak)
    table = ["session,speaker"]
    for session in range(1, speakers * sessions_each + 1):
        speaker, home = (session - 1) % speakers, folder / "Sessions" / str(session)
        audio, lines, starts = [np.zeros(SAMPLE_RATE)], [], []
        for turn in range(turns):
            start = sum(map(len, audio)) / SAMPLE_RATE
            text = SENTENCES[(session + turn) % len(SENTENCES)]
            samples, words = say(text, speaker, *semaine_values(session, turn), (session, turn))
            lines.append(f"---recording {session} turn {turn + 1}---")
            lines += [f"{(start + a) * 1e3:.0f} {(start + b) * 1e3:.0f} {w}" for w, a, b in words]
            lines.append(".")
            audio += [samples, np.zeros(SAMPLE_RATE)]
            starts.append(start)
        _write(home / "session.xml", f'<session recording="{session}" character="Poppy"/>')
        _write(home / f"wordLevel_alignedTranscript_{session}_user", "\r\n".join(lines))
        _write(home / f"wordLevel_alignedTranscript_{session}_operator", "0 900 HELLO\n.")
        name = "2009.01.30.12.00.35_User HeadMounted_Poppy.wav"
        soundfile.write(home / name, resample_poly(np.concatenate(audio), 3, 1), 48_000, "PCM_24")
        time = np.arange(0.02, sum(map(len, audio)) / SAMPLE_RATE + lag, 0.02)
        heard = np.maximum(np.searchsorted(starts, time - lag + 0.5) - 1, 0)
        values = np.array([semaine_values(session, turn) for turn in range(turns)])[heard]
        for rater, bias in ((1, 0.05), (2, -0.05)):
            for code, trace in zip("AV", values.T + bias, strict=True):
                text = "\n".join(f"{t:.2f} {v:.4f}" for t, v in zip(time, trace, strict=True))
                _write(home / f"R{rater}S{session}TUCPoD{code}.txt", text + "\n")
        table.append(f"{session},user{speaker}")
    _write(folder / "speakers.csv", "\n".join(table))
    return folder


def semaine_values(session, turn):
    """The planted arousal and valence."""
    return np.random.default_rng([session, turn]).choice([-0.6, 0, 0.6], 2)


def wsj(folder, speak=hum, speakers=2, sentences=2):
    say = _word_by_word(speak)
    for speaker in range(speakers):
        name, lines = f"4{speaker:02x}", []
        for number in range(sentences):
            text = SENTENCES[(speaker + number) % len(SENTENCES)]
            utterance = f"{name}s01{number:02x}"
            samples, _ = say(text, speaker, 0, 0, (speaker, number))
            path = folder / "13-11.1/wsj1/si_tr_jd" / name / f"{utterance}.wv1"
            _write(path, shorten_sphere(samples))
            lines.append(f"[loud_breath] {text} ({utterance})")
        path = folder / "13-34.1/wsj1/trans/wsj1/si_tr_jd" / name / f"{name}s0100.dot"
        _write(path, "\n".join(lines))
    return folder


def susas(folder, speak=hum, part="simulated", speakers=2, words=SUSAS_WORDS, tokens=2):
    say = _word_by_word(speak)
    names = [f"{accent}{n}" for n in "123" for accent in ("boston", "general", "nyc")]
    if part == "actual":
        names = [f"roller/{name}" for name in ("f1", "m1", "f2", "m2", "f3", "m3", "m4")]
    for speaker, name in enumerate(names[:speakers]):
        for number, style in enumerate(STYLES[part]):
            planted = (0, 0) if style == "neutral" else (np.cos(number), np.sin(number))
            for stem, word in words.items():
                for token in range(1, tokens + 1):
                    samples, _ = say(word, speaker, *planted, (speaker, number, token))
                    file = io.BytesIO()
                    soundfile.write(file, resample_poly(samples, 1, 2), 8000, format="NIST")
                    path = folder / "speech" / part / name / style / f"{stem}{token}.sph"
                    _write(path, file.getvalue())
    return folder


def iemocap(folder, speak=hum, sessions=1, utterances=5):
    say = _word_by_word(speak)
    for session in range(1, sessions + 1):
        home, dialog = folder / f"Session{session}", f"Ses0{session}F_impro01"
        labels, texts = ["% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]"], []
        for speaker, sex in enumerate("FM", 2 * session):
            for number in range(utterances):
                name, text = f"{dialog}_{sex}{number:03}", SENTENCES[number % len(SENTENCES)]
                code, (valence, arousal) = list(IEMOCAP_POINTS.items())[number % 5]
                planted = (arousal - 3) / 2, (valence - 3) / 2
                samples, words = say(text, speaker, *planted, (speaker, number))
                file = io.BytesIO()
                soundfile.write(file, samples, SAMPLE_RATE, format="WAV")
                _write(home / "sentences/wav" / dialog / f"{name}.wav", file.getvalue())
                rows = [
                    f"\t {round(start * 100)} {round(end * 100) - 1} -51234 {word}(2)"
                    for word, start, end in [("<s>", 0, words[0][1]), *words]
                ]
                _write(
                    home / "sentences/ForcedAlignment" / dialog / f"{name}.wdseg",
                    "\n".join(["\t SFrm  EFrm    SegAScr Word", *rows, " Total score: -99"]),
                )
                labels.append(f"[1.2 - 3.4]\t{name}\t{code}\t[{valence:.4f}, {arousal:.4f}, 2.5]")
                labels += ["C-E1:\tNeutral;\t()", "A-E1:\tval 3; act 2; dom  2;\t()", ""]
                texts += [f"{name} [001.2000-003.4000]: {text.capitalize()}.", "M: Mm-hmm."]
        _write(home / "dialog/EmoEvaluation" / f"{dialog}.txt", "\n".join(labels))
        _write(home / "dialog/transcriptions" / f"{dialog}.txt", "\n".join(texts))
    return folder


def shorten_sphere(samples):
    """Encode 16 kHz samples as WSJ stores them: first differences, in shorten's Rice codes."""

    def rice(value, bits):
        return "0" * (value >> bits) + f"{(value & ((1 << bits) - 1)) | (1 << bits):b}"

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    first_difference, finish, set_block_size, block_size = 1, 4, 5, 256
    code = [number(value) for value in (5, 1, block_size, 0, 0, 0)]  # 16-bit, one channel
    steps = np.diff(to_pcm(samples).astype(int), prepend=0)
    folded = np.where(steps < 0, ~(steps << 1), steps << 1)
    for block in np.split(folded, range(block_size, len(folded), block_size)):
        if len(block) < block_size:
            code += [rice(set_block_size, 2), number(len(block))]
        bits = max(int(block.mean()).bit_length(), 1)
        code += [rice(first_difference, 2), rice(bits - 1, 3)]
        code += [rice(value, bits) for value in block.tolist()]
    stream = "".join([*code, rice(finish, 2)])
    stream += "0" * (-len(stream) % 32)
    header = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i {len(samples)}\n"
        "sample_rate -i 16000\nsample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    return header.ljust(1024).encode() + b"ajkg\2" + int(stream, 2).to_bytes(len(stream) // 8)


def _word_by_word(speak):
    """Joining separately spoken words makes their times known."""

    @cache
    def trimmed(word, speaker):
        samples = speak(word, speaker)
        loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
        return samples[loud[0] : loud[-1]] / np.abs(samples).max()

    def say(text, speaker, arousal, valence, seed):
        random = np.random.default_rng([zlib.crc32(text.encode()), *seed])
        pace = round(100 + 3 * (speaker % 5 - 2) + 8 * arousal + 3 * random.normal())
        parts = [resample_poly(trimmed(word, speaker), 100, pace) for word in text.split()]
        pause = np.zeros(SAMPLE_RATE // 10)
        edges = np.cumsum([len(pause), *map(len, parts)]) / SAMPLE_RATE
        samples = lfilter([1, -0.3 - 0.4 * valence], 1, np.concatenate([pause, *parts, pause]))
        samples *= 0.2 * 2 ** (0.6 * arousal + 0.2 * random.normal())
        words = list(zip(text.upper().split(), edges[:-1], edges[1:], strict=True))
        return samples + random.normal(0, 1e-3, len(samples)), words

    return say


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)

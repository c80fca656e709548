# CREMA-D's acted speech, with LibriSpeech as the neutral corpus.
corpus:
  name: crema-d
  actors: 30  # the first 30 of 91
neutral:
  name: librispeech
ratios:  # J needs large sets
  neutral_corpus: {name: librispeech, per_speaker: all}
  sentences: 800
references:
  voices: full
  warp: waveform
protocol:
  development_speakers: 10
regions:  # on scores derived from listeners' votes
  arousal: [0.0, 0.3]
  valence: [-0.35, 0.1]
beyond:  # these two need the `neural` extra, which `make paper` installs; remove them to do without
  encoder: openai/whisper-small
  recogniser: openai/whisper-tiny

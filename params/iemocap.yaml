# IEMOCAP's usual four classes, with its ratings. It is licensed: see docs/corpora.md.
corpus:
  name: iemocap  # read from DATA/iemocap
  emotions: {ang: anger, hap: happy, exc: happy, neu: neutral, sad: sad}
neutral:
  name: librispeech
references:
  voices: full
  warp: waveform
protocol:  # one whole session, since each actor is also heard in the partner's files
  development_speakers: [Ses01F, Ses01M]
regions:
  arousal: [-0.2, 0.2]
  valence: [-0.2, 0.2]

# LM09's SUSAS Actual: five conditions of real stress. It is licensed: see docs/corpora.md.
corpus:
  name: susas  # read from DATA/susas
  part: actual
references:
  voices: full
  warp: waveform

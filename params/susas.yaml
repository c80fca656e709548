# LM09's SUSAS Simulated: nine speakers, eleven styles. It is licensed: see docs/corpora.md.
corpus:
  name: susas  # read from DATA/susas
  part: simulated
references:
  voices: full
  warp: waveform
protocol:
  development_speakers: 3

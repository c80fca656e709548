# LB19's own corpora and protocol. Both corpora are licensed: see docs/corpora.md.
corpus:
  name: semaine  # read from DATA/semaine, which also holds your speakers.csv
  lag: 2.0  # seconds; LB19 corrects for the raters' lag but does not give its value
neutral:
  name: wsj  # read from DATA/wsj
max_excluded: 0.15  # conversation has many turns too short to measure
references:
  voices: full
  warp: waveform
protocol:
  development_speakers: 7
regions:  # LB19 does not give its borders
  arousal: [-0.2, 0.2]
  valence: [-0.2, 0.2]

# Simulated speech with planted emotion: a positive control that needs no download.
corpus:
  name: simulated
  speakers: 12
  utterances_per_speaker: 50
neutral:
  name: simulated
  speakers: 8
  utterances_per_speaker: 10
references:
  voices: built-in
  warp: waveform
selection:
  shortlist: 300
  features: 40
protocol:
  development_speakers: 4
regions:
  arousal: [-0.25, 0.25]
  valence: [-0.25, 0.25]
ratios:
  sentences: 60
beyond:
  transcript_clips: 60

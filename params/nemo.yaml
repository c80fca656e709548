# nEMO's acted Polish speech, with LibriSpeech as the neutral corpus.
corpus:
  name: nemo
neutral:
  name: librispeech
references:
  voices: any-language  # so that the same voices speak both corpora's languages
  warp: waveform
protocol:
  development_speakers: 3  # a third, as in LB19; each of the other six is tested in turn
  draws: 5
regions:  # on each acted emotion's point: neutral is in the middle, and only sadness is calm
  arousal: [-0.1, 0.3]
  valence: [-0.3, 0.3]
beyond:
  speaker_folds: 9  # each speaker in turn
  lean_draws: 3

# Families of neutral voices. A voice is `engine:name`; a study may also list its own.
full:
  - festival:cmu_us_slt_arctic_hts
  - festival:kal_diphone
  - festival:ked_diphone
  - flite:awb
  - flite:rms
  - flite:slt
  - flite:kal16
  - piper:en_US-ljspeech-medium
  - piper:en_US-john-medium
  - espeak:Male1

# Needs no system package. Piper's two models are downloaded on first use.
portable:
  - piper:en_US-ljspeech-medium
  - piper:en_US-john-medium
  - espeak:Male1

# Needs no download. It leaves out flite's awb and rms, from which speakers are simulated.
built-in:
  - festival:kal_diphone
  - flite:slt
  - flite:kal16
  - espeak:Male1

# For a language that the chosen family does not speak. They differ in pitch, formants and source.
any-language:
  - espeak:Male1
  - espeak:Female2
  - espeak:Quincy
  - espeak:Steph

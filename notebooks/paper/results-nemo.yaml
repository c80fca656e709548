# What `make publish STUDY=nemo` shows: under each heading, a note, tables and figures.
opening: '# Results on nEMO


  Written by `make publish STUDY=nemo` from `make paper STUDY=nemo`, whose `paper.html` has every
  table. [scores.csv](scores.csv) holds every number, [claims.csv](claims.csv) the verdicts, and
  [run.json](run.json) the parameters and versions. `make compare STUDY=nemo` checks your own run
  against this one.'
sections:
  Arousal and valence, from the acted emotion:
    note: Each task is high against low. "Aligned" is the whitened features, "rate" those of speech
      rate, and "new sentences" keeps the test sentences out of selection and training.
    tables: [draws]
    figures: []
  Prosodic supervectors:
    note: Equal error rates on new speakers.
    tables: [eer_independent]
    figures: []
  Beyond the papers (exploratory):
    note: UAR is the mean recall of the six acted emotions, with each speaker left out in turn.
      `baseline` and `whitening` are LB19's baseline and full system, and
      [`enhanced`](../../method.md#our-own-systems) is ours.
    tables: [systems, leads, enrolment, side]
    figures: [enrolment]
  What the references do (exploratory):
    note: '`enhanced` is given other references, with speakers and sentences held out.'
    tables: [reference_controls]
    figures: []
  When the references help (exploratory):
    note: At a lean of 1, each emotion is learnt from sentences of its own. A ceiling subtracts other
      people's mean for the sentence.
    tables: [lean]
    figures: [lean]

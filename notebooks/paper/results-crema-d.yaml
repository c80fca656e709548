# What `make publish` shows in docs/results/: under each heading, a note, tables and figures.
opening: '# Results on CREMA-D


  Written by `make publish` from `make paper STUDY=crema-d`, whose `paper.html` has every table and
  every departure from the papers. [scores.csv](scores.csv) holds every number, [claims.csv](claims.csv)
  the verdicts, and [run.json](run.json) the parameters and versions. `make compare` checks
  your own run against this one.'
sections:
  One recording and its references:
    note: Each voice says the recording's words, and is aligned to it in time.
    tables: []
    figures: [contours]
  Features of synthetic speech:
    note: 'J is the divergence between two sets'' histograms of a feature. A feature passes r1 below
      1.1, and r2 between 0.9 and 1.1. Sampling noise alone can fail a feature, so the last figure
      sets each share beside that of natural speech.'
    tables: [ratios, noise_floor, ratio_causes]
    figures: [r1, r2, ratio_sizes]
  Perception (model-rated):
    note: 'No person listened. A regression trained on natural speech rated the clips, and it hears
      the recording channel as well as the voice: compare the rows for the neutral corpus, which is
      real speech. These figures give no verdict on LB19''s listeners.'
    tables: [perception_conditions, perception_model_controls]
    figures: []
  Arousal and valence:
    note: Each task is high against low. "Aligned" is the whitened features, "rate" those of speech
      rate, and "new sentences" keeps the test sentences out of selection and training.
    tables: [draws, feature_sets, gains]
    figures: [gains, normalization]
  Region tasks:
    note: Regions are numbered by rows, from 1 (high arousal, low valence) to 9. Their borders are
      our choice, so the second table moves them outward (+) and inward (-).
    tables: [regions, borders]
    figures: []
  Prosodic supervectors:
    note: '[The protocols](../supervectors.md#protocols) differ in the T-norm''s cohort and in whose
      clips are the non-targets.'
    tables: [eer_independent, eer_dependent, eer_protocols]
    figures: [det_independent]
  Beyond the papers (exploratory):
    note: UAR is the mean recall of the six acted emotions. `baseline` and `whitening` are LB19's
      baseline and full system. [`enhanced` and `neural`](../method.md#our-own-systems) are ours,
      and were designed on the actors that score them here.
    tables: [systems, leads, dimensions, enrolment, side]
    figures: [confusions, enrolment]
  What the references do (exploratory):
    note: '`enhanced` is given other references, and then faulty transcripts, with speakers and sentences
      held out. A number in brackets counts voices. Features from which the words had been removed
      would name the sentence only by chance. In the last table, a word from another take is spliced
      into a neutral one.'
    tables: [reference_controls, transcripts, naming, locating]
    figures: [controls]
  When the references help (exploratory):
    note: At a lean of 1, each emotion is learnt from sentences of its own. A ceiling subtracts other
      people's mean for the sentence. The first table and figure are the positive control, on
      **simulated** speakers, whose references are the voices that they were made from.
    tables: [planted_gain, lean, signature]
    figures: [planted_gain, lean, variance]
  Prosody alone (exploratory):
    note: '[`rich_prosody`](../supervectors.md#a-better-detector-from-prosody-alone) adds level, timing
      and contour shape to LM09''s features.'
    tables: [better_prosody]
    figures: []

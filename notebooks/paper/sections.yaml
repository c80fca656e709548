# The paper's sections, in order. Each has a notebook, and its prose in <notebook>.html.
01_references: Synthetic references
02_feature_analysis: Features of synthetic speech
03_perceptual_traces: How synthetic speech is perceived
04_whitening: Classifying arousal and valence
05_region_tasks: Region tasks
06_prosodic_supervectors: Prosodic supervectors
07a_systems: Beyond the papers
07b_reference_controls: What the references do
07c_transcripts_and_words: Faulty transcripts, and single words
07d_rich_prosody: More from prosody alone
07e_intervals: The intervals
07f_planted_gain: A planted gain (simulated)
07g_lean: When the references help

"""Audio and words to the aligned neutral family."""

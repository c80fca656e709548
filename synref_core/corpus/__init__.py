"""Files on disk to one table of utterances."""

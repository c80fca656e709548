"""Contours, their normalisation, and one vector per utterance."""

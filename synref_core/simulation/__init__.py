"""Simulated speech and raters, with effects planted for the pipeline to recover."""

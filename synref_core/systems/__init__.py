"""The named systems, shared by the notebooks and the command line."""

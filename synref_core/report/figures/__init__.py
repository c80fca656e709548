"""The figures of the notebooks, a module for each."""

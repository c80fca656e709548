"""Running the notebooks, and what they share."""

"""Divergence ratios, rating traces and regions of the arousal-valence plane."""

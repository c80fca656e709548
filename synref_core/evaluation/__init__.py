"""Feature selection, protocols, metrics and intervals."""

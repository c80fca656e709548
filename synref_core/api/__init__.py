"""Whole tasks on a user's recordings, shared by the command line and the public API."""

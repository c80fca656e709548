"""The computation behind each notebook."""

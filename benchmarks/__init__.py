"""synref beside the plain way of doing the same work. Run by `make bench`."""

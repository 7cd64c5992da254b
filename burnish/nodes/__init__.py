"""The components of the search, one to a file."""

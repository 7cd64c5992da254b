"""Answer extraction and metrics."""

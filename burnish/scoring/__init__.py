"""Answer extraction, metrics, racing and statistics."""

"""The graph: its wiring and routes, and the entry that is served."""

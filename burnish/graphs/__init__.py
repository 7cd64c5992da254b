"""Wiring: each stage adds its nodes and edges to one flat graph."""

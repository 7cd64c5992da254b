"""Selectors, the objective and statistics. Nothing here uses LangGraph or a model."""

"""Burnish: a better prompt, evidence that it is better, and a cost fixed in advance."""

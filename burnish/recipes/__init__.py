"""Recipes as data: all that differs between one kind of search and another."""

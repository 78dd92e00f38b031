"""Moves, rules and their automaton."""

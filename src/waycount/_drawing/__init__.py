"""Pictures of sets of routes."""

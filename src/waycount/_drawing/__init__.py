"""Pictures of sets of routes, fields and flows."""

"""Importing OpenStreetMap files."""

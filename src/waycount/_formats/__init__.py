"""Grid files and rule files."""

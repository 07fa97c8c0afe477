"""Time each task against a reference implementation."""

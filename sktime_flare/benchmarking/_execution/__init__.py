"""Run fits, locally or on workers, and cache their results on disk."""

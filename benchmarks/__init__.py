"""Scripts that measure the figures in docs/results.md and docs/speed.md."""

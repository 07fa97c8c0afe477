"""The records of finished fits, their scores, and export to CSV, Markdown and LaTeX."""

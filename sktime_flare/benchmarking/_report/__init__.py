"""Present results as plots, a text summary and an HTML report."""

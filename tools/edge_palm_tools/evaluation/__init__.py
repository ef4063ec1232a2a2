"""Scores, error rates and the report."""

"""Scores events against labels."""

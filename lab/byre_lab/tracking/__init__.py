"""Measuring and fitting the trackers, the rules, the cow finder and the time budgets."""

"""From tracks to actions, postures and time budgets."""

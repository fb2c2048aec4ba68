"""Following cows: trackers for one box, the cow finder, and the herd of a live camera."""

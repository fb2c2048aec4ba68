"""What `byre analyze --out` writes, and `byre.report` returns: rows, clips and a page."""

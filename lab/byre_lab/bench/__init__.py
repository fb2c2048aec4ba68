"""What Byre costs, beside decoding alone and a plain version of the first paper."""

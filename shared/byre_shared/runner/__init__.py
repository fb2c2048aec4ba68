"""All the I/O around the stages: leases, reading, acknowledging, dead letters and health."""

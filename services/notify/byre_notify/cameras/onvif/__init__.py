"""Finding cameras, and asking them for their streams, through ONVIF."""

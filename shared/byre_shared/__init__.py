"""What every service speaks: messages, config, geometry, metrics and the stage runner."""

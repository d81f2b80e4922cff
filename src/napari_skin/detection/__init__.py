"""The automatic skin detector."""

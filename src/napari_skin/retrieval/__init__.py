"""An index of a folder: storing it, keeping it up to date, and searching it."""

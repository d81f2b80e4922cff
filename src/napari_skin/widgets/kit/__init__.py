"""What the widgets share, and magicgui and superqt lack."""

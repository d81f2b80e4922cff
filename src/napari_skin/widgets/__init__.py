"""The docked widgets: controls and wiring only. They never import each other."""

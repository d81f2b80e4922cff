"""The network for skin and faces, and running it on any part of a picture. See docs/model-card.md."""

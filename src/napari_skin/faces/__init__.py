"""Finding faces by their colour and appearance. Nothing here tells one person from another."""

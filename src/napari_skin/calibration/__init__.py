"""From a chart or a grey card in the picture to true colour."""

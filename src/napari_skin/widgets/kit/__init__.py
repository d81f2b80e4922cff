"""The parts that every widget is made of, so that they look and behave alike."""

"""Moving skin towards a target, and comparing two renderings of it."""

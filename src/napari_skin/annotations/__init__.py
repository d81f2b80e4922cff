"""What a data set already says of its photographs: boxes, masks, groups and scores."""

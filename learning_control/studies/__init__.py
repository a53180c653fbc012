"""Each classic experiment from end to end."""

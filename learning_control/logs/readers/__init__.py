"""A reader for each kind of file, which gives its columns as signals."""

"""One reader for each kind of file. Each gives a `Raw` log, in the units of the file."""

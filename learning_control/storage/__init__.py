"""Versioned files written atomically, and the package's own config/ and data/."""

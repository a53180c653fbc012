"""A model's physical parameters in files that other programs load."""

from learning_control.dynamics.export.writer import Export, export_model

__all__ = ["Export", "export_model"]

"""The motion to record for a fit: designed for one arm, within its limits and its room."""

from learning_control.control.excitation.design import Excitation, design_excitation

__all__ = ["Excitation", "design_excitation"]

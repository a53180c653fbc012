"""The files of plug-ins that tests load."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples" / "plugins.py"
TROUBLE = Path(__file__).parents[1] / "samples" / "trouble.py"

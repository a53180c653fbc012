"""Sphinx's settings for the manual. `make docs` builds it, and needs neither ROS nor a network."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "site"))

project = "learning_control"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "plain_docstrings",
    "public_names",
    "mathml",
]

# The pages use the Markdown that GitHub shows too: $x$, ```math blocks, and links to headings.
myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3
smartquotes = False  # it would turn the two dashes of an option into one

default_role = "literal"
add_module_names = False
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "inherited-members": True,
    "exclude-members": "set_fit_request, set_predict_request, set_score_request",  # sklearn's
    "member-order": "bysource",
}
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # the docstrings give shapes and units, which say more
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_math_renderer = "mathml"
html_show_copyright = False
html_static_path = ["site/style.css"]
html_css_files = ["style.css"]

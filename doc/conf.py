"""Sphinx configuration."""

import contextlib
import runpy
from pathlib import Path

import skprior

project = "skprior"
author = "The skprior developers"
copyright = "2026, the skprior developers"
release = version = skprior.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.doctest",
    "sphinx.ext.mathjax",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]

autodoc_typehints = "none"
numpydoc_show_class_members = False
doctest_global_setup = "import matplotlib; matplotlib.use('agg')"

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "ignore_pattern": r"sentences\.py",
    "download_all_examples": False,
    "within_subsection_order": "ExampleTitleSortKey",
    "ignore_repr_types": "Display|Legend",
    "write_computation_times": False,
}


def hide_routing_methods(app, what, name, obj, skip, options):
    # scikit-learn generates these, with links into its own manual.
    is_routing = name == "get_metadata_routing" or name.endswith("_request")
    return True if is_routing else None


def fetch_sentences(app, config):
    # The tutorial reads the file as a user would read their own.
    if str(config.plot_gallery) not in ("0", "False"):
        with contextlib.chdir(Path(app.confdir, "../examples")):
            runpy.run_path("sentences.py")["fetch"]()


def setup(app):
    app.connect("config-inited", fetch_sentences)
    app.connect("autodoc-skip-member", hide_routing_methods)


html_theme = "pydata_sphinx_theme"
html_title = "skprior"
html_sidebars = {
    page: [] for page in ["choosing", "evidence", "benchmarks", "contributing"]
}
html_show_sourcelink = False
html_theme_options = {"navigation_with_keys": False, "show_toc_level": 2}

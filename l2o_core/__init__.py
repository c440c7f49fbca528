"""L2O Workbook: learning-to-optimize papers, re-implemented, re-run and checked."""

__version__ = "0.1.0"

"""Speech emotion against synthetic neutral references."""

__version__ = "0.1.0"

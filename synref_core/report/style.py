"""One look for every figure, and one colour for each thing wherever it is drawn."""

import seaborn

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#7F7F7F"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, YELLOW]

COLOURS = {
    "natural": RED,
    "synthetic": SKY,
    "aligned": BLUE,
    "baseline": GREY,
    "whitening": BLUE,
    "zca": SKY,
    "scaling": ORANGE,
    "subtraction": GREEN,
    "supervector": ORANGE,
    "fusion": BLUE,
    "enhanced": RED,
    "neural": PURPLE,
}
WIDTH = 8.0  # inches


def use_style() -> None:
    seaborn.set_theme(
        context="paper",
        style="ticks",
        palette=PALETTE,
        rc={
            "axes.spines.top": False,
            "axes.spines.right": False,
            "figure.constrained_layout.use": True,
            "figure.dpi": 110,
            "legend.frameon": False,
            "text.parse_math": False,  # labels come from users' files, and may hold dollar signs
        },
    )

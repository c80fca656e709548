import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from synref_core.evaluation.intervals import Estimate
from synref_core.report import whitening as figures


def test_examples_fall_in_arousal_and_pass_over_what_cannot_be_aligned(simulated):
    table = simulated[:4].assign(arousal=[0.1, 0.9, 0.5, -0.5], sentence="one two three four five")
    table.loc[1, "path"] = "missing.wav"
    found = figures.examples(table, count=2)
    assert list(found) == [f"{row.id} ({row.emotion})" for row in table.loc[[2, 0]].itertuples()]


def test_methods_and_groups_get_a_panel_each():
    estimates = pd.Series({name: Estimate.exact(50, 1) for name in ["all", "HTS", "F0"]})
    figure = figures.by_method_and_group(estimates, "Share (%)")
    rows = [[label.get_text() for label in axes.get_yticklabels()] for axes in figure.axes]
    assert rows == [["all", "HTS"], ["F0"]]
    plt.close(figure)


def test_a_path_is_drawn_with_the_recording_across():
    figure = figures.word_paths(np.ones((6, 2)), {"even": np.array([[0, 0], [6, 2]])}, "word")
    axes = figure.axes[0]
    assert (axes.get_xlim(), axes.get_ylim()) == ((0, 6), (0, 2))
    assert axes.lines[0].get_xdata().tolist() == [0, 6]
    plt.close(figure)

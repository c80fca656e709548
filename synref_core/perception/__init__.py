"""LB19 IV-B: traces, lag, calibration, the nine regions and the listening test."""

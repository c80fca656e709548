"""LB19: contours, Eq. 6-8, functionals, the ratios, selection and the SVM."""

"""Files and values to arrays, and the transforms that turn those into a classifier's matrix.

Typed values are one float64 array, (columns, rows). A blank is NaN. A category is its place in
the column's list, or -1 if training never saw it.
"""

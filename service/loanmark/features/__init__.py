"""Transforms, which turn the values of the terms into the design matrix that a classifier sees.

A term is one thing that is scored. `curves` gives each term one matrix column, which holds its log
odds. `standard` gives a number one matrix column, and a category one for each level.
"""

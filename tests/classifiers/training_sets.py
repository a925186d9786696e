"""Seeded random training sets for the classifiers' tests."""

from dataclasses import replace

import numpy as np

from loanmark.classifiers.base import Coding, TrainingSet


def random_training_set(seed, classes=2, rows=300, columns=4, **settings):
    """Overlapping normal classes, with 20 extra rows in class 0, and columns of unlike scales."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.append(np.arange(rows - 20) % classes, [0] * 20))
    class_means = random.normal(size=(classes, columns)) * 0.6
    X = class_means[y] + random.normal(size=(rows, columns))
    scales = random.uniform(0.5, 3, columns)
    return TrainingSet(X * scales + 5, y, classes, **settings)


def with_weights(training, weights):
    """The same rows, with the weights scaled to add up to Kish's effective sample size."""
    return replace(training, weights=weights * weights.sum() / (weights**2).sum())


def with_random_weights(training):
    """The same rows, with weights that vary within each class and are lighter in class 0."""
    weights = np.random.default_rng(0).uniform(0.5, 2, len(training.y))
    return with_weights(training, weights * np.where(training.y == 0, 1, 3))


def identity_coding(training):
    """A coding under which the weights are stated as they are."""
    names = [f"x{column}" for column in range(training.X.shape[1])]
    return Coding(
        classes=[str(label) for label in range(training.class_count)],
        matrix_columns=names,
        coefficient_names=names,
        contrasts=np.eye(len(names)),
        origin=np.zeros(len(names)),
    )

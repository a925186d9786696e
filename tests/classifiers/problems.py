import numpy as np

from loanmark.classifiers.base import Problem, Terms


def random_problem(seed, classes=2, rows=300, columns=4, **settings):
    random = np.random.default_rng(seed)
    y = random.permutation(np.append(np.arange(rows - 20) % classes, [0] * 20))
    X = random.normal(size=(classes, columns))[y] * 0.6 + random.normal(size=(rows, columns))
    return Problem(X * random.uniform(0.5, 3, columns) + 5, y, classes, **settings)


def plain_terms(problem):
    names = [f"x{at}" for at in range(problem.X.shape[1])]
    classes = list(map(str, range(problem.classes)))
    return Terms(classes, names, names, np.eye(len(names)), np.zeros(len(names)))

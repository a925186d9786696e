"""Classifiers: arrays in, probabilities out. A new one is one file and one line below."""

from loanmark.classifiers.base import Classifier
from loanmark.classifiers.forest import Forest
from loanmark.classifiers.knn import KNN
from loanmark.classifiers.lda import LDA
from loanmark.classifiers.logistic import Logistic
from loanmark.classifiers.rule import Rule

CLASSIFIERS: dict[str, type[Classifier]] = {
    "knn": KNN,
    "logistic": Logistic,
    "lda": LDA,
    "rule": Rule,
    "forest": Forest,
}

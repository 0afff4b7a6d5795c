"""scikit-learn's one-against-one linear SVM. Takes a folder, the features' length and the cost. The folder
has train and test, as float32 rows of a label and then features. Prints the margins and the accuracy as JSON."""

import json
import sys

import numpy as np
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import LinearSVC

folder, length, cost = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
train, test = (np.fromfile(f"{folder}/{name}", "<f4").reshape(-1, 1 + length) for name in ("train", "test"))
svm = OneVsOneClassifier(LinearSVC(C=cost, dual=True, tol=0.01, random_state=1)).fit(train[:, 1:], train[:, 0])
json.dump(
    {
        # scikit-learn's margins are positive for the later class.
        "weights": [-float(w) for pair in svm.estimators_ for w in pair.coef_[0]],
        "bias": [-float(pair.intercept_[0]) for pair in svm.estimators_],
        "accuracy": svm.score(test[:, 1:], test[:, 0]),
    },
    sys.stdout,
)

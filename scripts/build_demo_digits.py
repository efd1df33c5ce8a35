"""Train the demo's classifiers on scikit-learn's digits and write leaderboard/demo/data/digits.json."""

import json
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

OUT = Path(__file__).resolve().parent.parent / "leaderboard" / "demo" / "data" / "digits.json"
MODELS = {
    "most-frequent": DummyClassifier(),
    "decision-tree": DecisionTreeClassifier(random_state=0),
    "naive-bayes": GaussianNB(var_smoothing=0.01),
    "nearest-centroid": NearestCentroid(),
    "linear-discriminant": LinearDiscriminantAnalysis(),
    "logistic-regression": LogisticRegression(max_iter=2000),
    "random-forest/10 trees": RandomForestClassifier(10, random_state=0),
    "random-forest/300 trees": RandomForestClassifier(300, random_state=0),
    "perceptron/16 hidden units": MLPClassifier((16,), max_iter=3000, random_state=0),
    "perceptron/256 hidden units": MLPClassifier((256,), max_iter=3000, random_state=0),
    "extra-trees": ExtraTreesClassifier(300, random_state=0),
    "3-neighbours": KNeighborsClassifier(3),
    "rbf-svm": SVC(gamma=0.25, C=10),
}


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    images = images / 16
    train, test, gold = images[:900], images[900:], labels[900:]
    noisy = np.clip(test[:400] + np.random.default_rng(0).normal(0, 0.3, (400, 64)), 0, 1)
    for model in MODELS.values():
        model.fit(train, labels[:900])

    def task(inputs: np.ndarray) -> dict[str, object]:
        ink = test[: len(inputs)].sum(axis=1)
        return {
            "gold": "".join(map(str, gold[: len(inputs)])),
            "heavy": "".join(str(int(each > np.median(ink))) for each in ink),
            "systems": {name: "".join(map(str, model.predict(inputs))) for name, model in MODELS.items()},
        }

    credit = "Labels: Optical Recognition of Handwritten Digits, E. Alpaydin and C. Kaynak, UCI, as in scikit-learn."
    OUT.write_text(
        json.dumps({"credit": credit, "tasks": {"clean": task(test), "noisy": task(noisy)}}, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()

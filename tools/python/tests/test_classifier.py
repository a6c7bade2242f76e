import os
import pickle
from typing import Any

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import TINY, Digits

import convnet

PERCEPTRON = """
[data]
normalize = standard
[conv]
filters = 16
size = full
[conv]
filters = classes
size = 1
[train]
optimizer = adam
learning_rate = 0.03
batch_size = 32
epochs = 15
"""


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([convnet.Classifier(PERCEPTRON, threads=1)])  # type: ignore[untyped-decorator, misc, unused-ignore]
def test_estimator_checks(estimator: Any, check: Any) -> None:
    check(estimator)


def test_searches_give_the_same_in_several_processes(digits: Digits) -> None:
    x, y = digits.train[0], np.array(list("abcdefghij"))[digits.train[1]]
    alone = cross_val_score(convnet.Classifier(TINY), x, y, cv=2)
    search = GridSearchCV(convnet.Classifier(TINY), {"epochs": [0, 3]}, cv=2, n_jobs=2).fit(x, y)
    assert search.best_params_ == {"epochs": 3} and search.best_score_ == alone.mean() > 0.5
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(x), search.predict(x))
    assert os.listdir() == []


def test_rows_are_pictures(digits: Digits, kept: convnet.Run) -> None:
    x, y = digits.train
    rows = x.reshape(len(x), -1)
    square = convnet.Classifier(TINY, threads=1).fit(rows, y)
    assert np.array_equal(square.predict_proba(rows), kept.model.predict_proba(x))
    oblong = convnet.Classifier(TINY, image_shape=(14, 56), epochs=0).fit(rows, y)
    assert oblong.model_.input_shape == (1, 14, 56)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from touchline.core.metrics.classification import ClassScores, found_events, wilson_interval

CLASSES = {"labels": range(10), "zero_division": 0}


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(-1, 9)), min_size=1, max_size=200))
def test_scores_equal_scikit_learns(pairs):
    truth, predicted = np.array(pairs).T
    scores = ClassScores.of(truth, predicted)
    classes, combined = scores.by_class(), scores.combined()
    precision, recall, f1, support = metrics.precision_recall_fscore_support(truth, predicted, **CLASSES)
    jaccard = metrics.jaccard_score(truth, predicted, average=None, **CLASSES)
    for name, expected in {"precision": precision, "recall": recall, "f1": f1, "class_accuracy": jaccard}.items():
        np.testing.assert_allclose(classes[name], 100 * expected)
    assert classes["support"].to_list() == support.tolist()
    assert (scores.confusion == metrics.confusion_matrix(truth, predicted, labels=range(10))).all()
    assert combined["balanced_accuracy"] == pytest.approx(100 * recall.mean())
    assert combined["balanced_accuracy_present"] == pytest.approx(
        100 * metrics.balanced_accuracy_score(truth, predicted)
    )
    assert combined["accuracy"] == pytest.approx(100 * metrics.accuracy_score(truth, predicted))
    assert combined["macro_f1"] == pytest.approx(100 * f1.mean())
    assert len(combined["absent_classes"]) == 10 - len(set(truth))
    low, high = combined["balanced_accuracy_interval"]
    assert -1e-9 <= low <= combined["balanced_accuracy"] <= high <= 100 + 1e-9


@pytest.mark.parametrize(("hits", "trials"), [(22, 30), (0, 12), (12, 12), (5000, 9000)])
def test_the_interval_is_wilsons(hits, trials):
    expected = binomtest(hits, trials).proportion_ci(method="wilson")
    np.testing.assert_allclose(wilson_interval(np.array(hits), np.array(trials)), 100 * np.array(expected), atol=1e-4)


def test_one_proposal_finds_one_event():
    assert found_events(np.array([10, 12, 50]), np.array([11, 70]), 5) == 1
    assert found_events(np.array([10, 14]), np.array([13, 6]), 4) == 2

import numpy as np
from pytest import approx

from whyrec.evaluation.rerankers import FiveD, rerank, share_out


def test_the_5d_oracle():
    matrix = np.array([[5.0, 3, 1], [4, 4, 2], [5, 2, 3]])
    five_d = FiveD.of(matrix)
    assert five_d.resource == approx([5.6654, 2.3346, 1], abs=1e-4)
    assert five_d(matrix[0]) == approx([2.7975, 0.3858, -0.5100], abs=1e-4)


def test_5d_gives_0_where_nothing_varies():
    assert not FiveD.of(np.ones((3, 4)))(np.ones(4)).any()
    assert share_out(np.zeros(2)).tolist() == [3, 3]


def test_items_above_the_threshold_come_first_by_the_rule():
    scores, takers = np.array([0.9, 0.8, 0.7, 0.3, 0.4]), np.array([50, 5, 5, 1, 2])
    assert rerank(scores, -scores, 0.5, 5).tolist() == [2, 1, 0, 4, 3]
    assert rerank(scores, -takers, 0.5, 2).tolist() == [1, 2]
    assert rerank(scores, -takers, 0, 3).tolist() == [3, 4, 1]
    assert rerank(scores, -takers, 1, 3).tolist() == [0, 1, 2]


def test_curves_start_from_the_blend(evaluated_apps, evaluated_partners):
    for evaluation in (evaluated_apps, evaluated_partners):
        start, blend = evaluation.tradeoff.start, evaluation.rows[0]
        assert start.hit_ratio == approx(blend.ranking["hit_ratio"].value)
        assert start.distinct_items == blend.variety["distinct_items"]
        curves = {curve.name: curve.points for curve in evaluation.tradeoff.curves}
        assert list(curves) == ["exposure", "RPR", "RCC", "5D"]
        assert curves["exposure"][-1].list_distance > start.list_distance
        assert curves["RPR"][-1].ndcg < start.ndcg
        assert evaluation.to_dict()["tradeoff"]["curves"][0]["points"][0]["setting"] == 0.1

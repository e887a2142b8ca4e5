"""Every registered source passes the shipped suite, on the first sample data set that can feed it."""

import pytest
from scipy.linalg import svd

import whyrec
from tests.text_model import write_text_model
from whyrec.corpus.attributes import words_of
from whyrec.sources.registry import source_kinds
from whyrec.testing import SourceConformance


class OnTheSample(SourceConformance):
    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, request):
        name, kind = cls.source_name, source_kinds()[cls.source_name]
        if name == "meaning":
            tables = request.getfixturevalue("marketplace")["apps"]
            words = sorted(words_of(" ".join(tables["items"]["title"])))
            topics = [" ".join(words[at::9]) for at in range(9)]
            folder = write_text_model(request.getfixturevalue("tmp_path_factory").mktemp("text"), topics)
            return whyrec.fit(**tables, sources=[name], blend="equal", text_model=folder)
        if name == "own_factors":
            tables = request.getfixturevalue("marketplace")["apps"]
            return whyrec.fit(
                **tables, factors=lambda likes: svd(likes.toarray())[2][:8].T, sources=[name], blend="equal"
            )
        if kind.opt_in or name in ("graph_filter", "softmax_factors", "same_basket"):  # which suit other data
            brief = {name: {"epochs": 1} if "epochs" in kind.Settings.model_fields else {}}
            tables = request.getfixturevalue("marketplace")["apps"]
            return whyrec.fit(**tables, sources=[name], blend="equal", settings=brief)
        models = map(request.getfixturevalue, ("partners",) if kind.reads == "needs" else ("apps", "partners"))
        return next(model for model in models if name in model.engine.sources)


globals().update({f"Test_{name}": type(name, (OnTheSample,), {"source_name": name}) for name in source_kinds()})

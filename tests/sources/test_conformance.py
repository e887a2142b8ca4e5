"""Every registered source passes the shipped suite, on the first sample data set that can feed it."""

import pytest

import whyrec
from whyrec.sources.registry import source_kinds
from whyrec.testing import SourceConformance


class OnTheSample(SourceConformance):
    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, request):
        name, kind = cls.source_name, source_kinds()[cls.source_name]
        if kind.opt_in:
            brief = {name: {"epochs": 1} if "epochs" in kind.Settings.model_fields else {}}
            tables = request.getfixturevalue("marketplace")["apps"]
            return whyrec.fit(**tables, sources=[name], blend="equal", settings=brief)
        models = map(request.getfixturevalue, ("partners",) if kind.reads == "needs" else ("apps", "partners"))
        return next(model for model in models if name in model.engine.sources)


globals().update({f"Test_{name}": type(name, (OnTheSample,), {"source_name": name}) for name in source_kinds()})

"""No file imports itself by way of others, not even inside a function or for a type alone."""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_cycle_between_files():
    graph = grimp.build_graph("whyrec", cache_dir=None)
    # The root only names what it loads on first use, so the command line may import it.
    imports = {module: graph.find_modules_directly_imported_by(module) - {"whyrec"} for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100

"""The shape of the package, beyond the layers that import-linter checks."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_cycle_even_for_types_or_inside_functions():
    graph = grimp.build_graph("conjugate", cache_dir=None)
    modules = graph.modules - {"conjugate"}  # whose lazy exports alone point upward
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert set(TopologicalSorter(imports).static_order()) == modules

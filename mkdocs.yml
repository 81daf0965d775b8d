site_name: conjugate-inference
strict: true
theme:
  name: readthedocs
  highlightjs: false
extra_css:
  - tables.css
exclude_docs: |
  __pycache__/
  __marimo__/
  /*.py
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
nav:
  - index.md
  - choosing.md
  - glossary.md
  - Gallery:
      - gallery/index.md
      - gallery/ab-test.md
      - gallery/bandit.md
      - gallery/historical-controls.md
      - gallery/lifetimes.md
      - gallery/ranking.md
      - gallery/monitoring.md
      - gallery/change-points.md
  - Using it:
      - beliefs.md
      - data.md
      - families.md
      - distributions.md
      - streams.md
      - decisions.md
      - stopping.md
      - planning.md
      - checks.md
      - check-method.md
      - changepoints.md
      - tables.md
      - large-tables.md
      - shrinkage.md
      - saving.md
      - format.md
      - from-conjugate-models.md
  - Teaching:
      - derivations.md
      - plots.md
      - lessons/README.md
  - Inside:
      - plugins.md
      - plugin-reference.md
      - derivation-language.md
      - laws.md
      - tools.md
      - accuracy.md
      - speed.md
      - architecture.md
      - contributing.md
      - api.md
      - changelog.md

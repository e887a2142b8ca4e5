site_name: whyrec
site_description: Recommendations that show their work.
use_directory_urls: false  # so that it opens from the disk
strict: true
hooks: [manual/hooks.py]

theme:
  name: readthedocs
  highlightjs: false  # it would load from elsewhere
  navigation_depth: 3
extra_css: [site.css]

markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - README.md
  - tutorial.md
  - concepts.md
  - Guides:
      - data.md
      - asking.md
      - questions.md
      - call-list.md
      - partners.md
      - evaluation.md
      - effect.md
      - discretion.md
      - sources.md
      - notebooks.md
      - assistants.md
  - In production:
      - console.md
      - service.md
      - deployment.md
      - refresh.md
  - results.md
  - Reference:
      - reference/python.md
      - reference/commands.md
      - reference/queries.md
      - reference/config.md
      - reference/columns.md
      - reference/sources.md
      - reference/styles.md
      - reference/routes.md
      - reference/tools.md
  - Project:
      - CONTRIBUTING.md
      - CHANGELOG.md

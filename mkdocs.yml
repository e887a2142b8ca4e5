site_name: whyrec
site_description: Recommendations that show their work.
use_directory_urls: false  # so that it opens from the disk
strict: true
hooks: [manual/hooks.py]

theme:
  name: material
  font: false  # load nothing from elsewhere
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences

validation:
  omitted_files: info
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - README.md
  - Reference:
      - reference/python.md
      - reference/commands.md
      - reference/queries.md
      - reference/config.md
      - reference/columns.md
      - reference/sources.md
      - reference/styles.md
      - reference/routes.md
  - Project:
      - CONTRIBUTING.md
      - CHANGELOG.md

project:
  type: website

format:
  html:
    theme: cosmo
    toc: true
    format-links: false
    html-math-method: mathml
    code-overflow: wrap
    grid:
      body-width: 900px

website:
  search: true
  navbar:
    background: primary
  sidebar:
    style: floating

metadata-files: [nbdev.yml, sidebar.yml]

project:
  type: website

format:
  html:
    theme: default  # it uses the reader's own fonts, and so asks no other server
    css: site.css
    tbl-colwidths: false
    toc: true
    format-links: false
    html-math-method: mathml
    code-overflow: wrap
    grid:
      body-width: 950px
      sidebar-width: 220px
      margin-width: 180px

website:
  page-navigation: true
  search: true
  navbar:
    background: primary
  sidebar:
    style: floating

metadata-files: [nbdev.yml, sidebar.yml]

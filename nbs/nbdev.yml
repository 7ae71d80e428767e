project:
  output-dir: _docs

website:
  title: "artstyle"
  site-url: "/"
  description: "Papers on recognising paintings, rerun and audited on a laptop"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown

name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: quarto-dev/quarto-actions/setup@v2
      - name: Keep the pretrained weights
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: weights-${{ hashFiles('settings.ini') }}
      - run: make test
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu  # the runner has no GPU, and little disk
      - run: make test-slow
      - run: make docs
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _docs

  publish:  # in the repository's settings, set Pages to deploy from GitHub Actions
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    concurrency: pages
    steps:
      - id: pages
        uses: actions/deploy-pages@v4

name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  MSNN_DATA: ${{ github.workspace }}/_data

jobs:
  build:
    runs-on: ubuntu-latest # which has Chrome
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/cache@v4
        with:
          path: _data
          key: data-${{ hashFiles('msnn/corpora/*.py') }}
          restore-keys: data-
      # First, because it downloads the data sets that the tests then share.
      - run: make book DATA=full
      - run: make test
      - uses: actions/upload-artifact@v4
        with:
          name: book
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    concurrency: publish
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: book
          path: _build/html
      # To a branch, since Colab opens notebooks from a repository and not from a web site.
      - run: pipx run ghp-import --no-jekyll --no-history --push _build/html

name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", command: .ci/run }
          - { python: "3.11", command: scripts/sanitize.sh }
          - { python: "3.11", command: scripts/check_installs.sh }
          - { python: "3.11", command: scripts/check_torch.sh }
          - { python: "3.11", command: scripts/check_versions.sh oldest }
          - { python: "3.x", command: scripts/check_versions.sh }
          - { python: "3.14t", command: scripts/check_versions.sh }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: ${{ matrix.command }}

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install ".[test]"
      - run: python -m pytest -q
        env:
          PYTHONWARNDEFAULTENCODING: "1"

  guard-pages:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install . pytest hypothesis
      - run: python -m pytest tests/counting/test_guard_pages.py

  emulated:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    strategy:
      fail-fast: false
      matrix:
        target: [neon, old-x86, avx512, plain-c]
    steps:
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/emulate.sh ${{ matrix.target }}

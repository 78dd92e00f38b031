name: peers

on:
  schedule:
    - cron: "17 4 * * 1"
  pull_request:
    paths: [docs/warping.md, docs/coming-from.md, scripts/check_peers.py, .github/workflows/peers.yml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tables:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends grass-core
      - run: python -m pip install --upgrade pip && python -m pip install ".[test]" --group rivals
      - run: python scripts/check_peers.py

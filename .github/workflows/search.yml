name: search for faults

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        command:
          - WAYCOUNT_FRESH_SEEDS=1 WAYCOUNT_EXAMPLES=1000 scripts/check_versions.sh
          - scripts/fuzz.sh 1200
          - scripts/sanitize_threads.sh
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: ${{ matrix.command }}
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: crashes-${{ strategy.job-index }}
          path: crash-*
          if-no-files-found: ignore

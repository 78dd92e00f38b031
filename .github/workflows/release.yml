name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: The tag is the package's version, and the changelog has it
        run: |
          grep -Fx "__version__ = \"${GITHUB_REF_NAME#v}\"" src/waycount/__init__.py
          grep -Fx "## ${GITHUB_REF_NAME#v}" CHANGELOG.md

  build:
    needs: version
    uses: ./.github/workflows/wheels.yml

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write # for trusted publishing, which needs no stored token
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1

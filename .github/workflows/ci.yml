name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call: # before a release

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the releases, for their examples
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: .ci/run

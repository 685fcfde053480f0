name: CI
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.14-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

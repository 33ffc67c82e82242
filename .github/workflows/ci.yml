name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 22, 24, 26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y ffmpeg libimage-exiftool-perl libjpeg-turbo-progs
      - if: runner.os == 'macOS'
        run: brew install ffmpeg exiftool jpeg-turbo
      - if: runner.os == 'Windows'
        run: choco install --no-progress -y ffmpeg
      - run: npm ci
      - run: npm test

  # Lint, types, and the suites that need a server or a browser.
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: .ci/run

  install:
    strategy:
      fail-fast: false
      matrix:
        npm: [10, 11, 12]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # npm installs from this clone by its git URL.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          check-latest: true
          cache: npm
      - run: npm install -g npm@${{ matrix.npm }}
      - run: npm ci
      - run: npm run test:install

  docker:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: docker build -t thumbs .
      - run: docker run --rm --user "$(id -u):$(id -g)" -v "$PWD:/data" thumbs fixtures/imgs thumb_imgs
      - run: test -s thumb_imgs/trip/phone_thumb.jpg

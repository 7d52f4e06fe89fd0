# Pulls the usage reports, and publishes their page. Its log and its artifact are public, so no step
# may print, cache or upload a report or an exact count.
name: Usage

on:
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:
    inputs:
      start:
        description: This is the first run
        type: boolean

# Two runs must not draw the same week.
concurrency: usage

permissions: {}

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: bash .github/workflows/usage.sh install
      # Options for `telemetry publish` go at the end of this line. `--key` replaces the default keys,
      # so name all that you want, as in `--key threads --key version --key system.os`.
      - run: bash .github/workflows/usage.sh publish "$RUNNER_TEMP/site"
        env:
          TELEMETRY_PULL_URL: ${{ vars.TELEMETRY_PULL_URL }}
          TELEMETRY_PULL_TOKEN: ${{ secrets.TELEMETRY_PULL_TOKEN }}
          START: ${{ inputs.start }}
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site

  deploy:
    needs: publish
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4

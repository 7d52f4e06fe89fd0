# A tag such as v0.2.0 publishes the crates, and attaches the `telemetry` program to a release.
# Push the tag once CI has passed on main. Before the first release:
#
# 1. Set `repository` in the workspace's Cargo.toml, and have each published crate inherit it.
# 2. In the README and the docs, drop `--git "$REPOSITORY_URL"` and the sentences that explain it.
# 3. Make the GitHub environment `release`, with a registry token as its secret CARGO_REGISTRY_TOKEN.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  programs:
    strategy:
      matrix:
        system: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path telemetry-cli --root installed
      - name: The tag must be the crates' version
        run: test "$(installed/bin/telemetry --version)" = "telemetry ${GITHUB_REF_NAME#v}"
      - run: |
          cp LICENSE-* installed/bin
          tar -czf "telemetry-$(rustc --print host-tuple).tar.gz" -C installed/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: telemetry-*.tar.gz

  # After the programs, since a published crate cannot be taken back.
  crates:
    needs: programs
    runs-on: ubuntu-latest
    environment: release
    steps:
      - uses: actions/checkout@v4
      - run: cargo publish --workspace --locked
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}

  release:
    needs: crates
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum telemetry-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." telemetry-*.tar.gz SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

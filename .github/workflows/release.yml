name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # On Linux this builds in a container with glibc 2.28, so that RHEL 8 and later and Amazon Linux 2023 run it.
      - name: Build the wheel, and with it the binary
        uses: PyO3/maturin-action@v1
        env:
          CARGO_PROFILE_RELEASE_LTO: thin
          # ARM kernels may have pages of up to 64 kB.
          JEMALLOC_SYS_WITH_LG_PAGE: ${{ startsWith(matrix.target, 'aarch64') && 16 || 12 }}
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          docker-options: -e JEMALLOC_SYS_WITH_LG_PAGE
          rust-toolchain: "1.95"
          working-directory: sdk/python
          args: --release --out ../../dist
      - name: Pack the binary
        run: |
          sudo chown -R "$USER" dist
          tar -czf "dist/cg-$GITHUB_REF_NAME-$TARGET.tar.gz" LICENSE README.md -C "target/$TARGET/release" cg
      - name: Store and recall with the wheel
        run: |
          pip install dist/*.whl
          python examples/team.py | grep "bob: Dana"
          cg stop
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Pack the TypeScript SDK
        working-directory: sdk/typescript
        run: npm install --ignore-scripts && npm pack --pack-destination ../../dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        working-directory: dist
        run: |
          sha256sum -- * > "$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file ../CHANGELOG.md -- * "$RUNNER_TEMP/SHA256SUMS"

name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, file: fluid-linux-x64 }
          - { runner: ubuntu-24.04-arm, file: fluid-linux-arm64 }
          - { runner: macos-15-intel, file: fluid-darwin-x64 }
          - { runner: macos-15, file: fluid-darwin-arm64 }
          - { runner: windows-2025, file: fluid-win32-x64.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npx -y deno@2.9.6 task compile
      - name: Run the example with the binary
        run: npx -y deno@2.9.6 run -A scripts/demo.ts "dist/${{ matrix.file }}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.file }}
          path: dist/${{ matrix.file }}
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum fluid-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes fluid-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}

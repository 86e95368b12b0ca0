# Opens version-bump pull requests and keeps them up to date.
#
# With the default token, turn on Settings > Actions > General > "Allow GitHub Actions to create and approve pull
# requests". Other workflows do not start by themselves on that token's pull requests. To have them run, set either
# the secret GITOPS_BOT_TOKEN, or a GitHub App's variable GITOPS_APP_CLIENT_ID and secret GITOPS_APP_PRIVATE_KEY.
# Both need write access to contents and pull requests. With a required check or a merge queue, no pull request merges
# unattended without one of them.
#
# GitHub starts a schedule only from the default branch, so keep this file there too.
name: gitops-bump

on:
  schedule:
    - cron: "17 6 * * 1-5"
  workflow_dispatch:

permissions: {}

# One run at a time: two would race for the same branches.
concurrency:
  group: gitops-bump
  cancel-in-progress: false

jobs:
  bump:
    name: bump
    runs-on: ubuntu-24.04
    timeout-minutes: 55 # an App's token lasts an hour
    # Keep the secrets in this environment and limit it to the default branch, so that no other branch can read them.
    # A private repository on GitHub Free has no environments; use repository secrets there.
    environment: gitops-bump
    permissions:
      contents: write # branches and merges
      pull-requests: write # pull requests, their labels and reviewers
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main
          fetch-depth: 0 # `promote` reads the branch's history
          persist-credentials: false

      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false

      # Pinned, so that a new runner image cannot change how charts render. kustomize comes with the image.
      - uses: azure/setup-helm@9bc31f4ebc9c6b171d7bfbaa5d006ae7abdb4310 # v5.0.1
        with:
          version: v4.2.0

      # The newest flux, since it alone can write gotk-components.yaml for the newest Flux.
      - uses: fluxcd/flux2/action@889be9d6cc8afa8ed639e1e1ba4ab678e3b38d8c # v2.9.4

      - name: Install gitops-init
        env:
          TOOL: "."
        run: |
          # npm links a folder without installing what its build needs.
          if [ -d "$TOOL" ]; then (cd "$TOOL" && npm ci); fi
          npm install --prefix "$RUNNER_TEMP/tool" --no-save --no-audit -- "$TOOL"

      - uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        id: app
        if: ${{ vars.GITOPS_APP_CLIENT_ID != '' }}
        with:
          client-id: ${{ vars.GITOPS_APP_CLIENT_ID }}
          private-key: ${{ secrets.GITOPS_APP_PRIVATE_KEY }}
          permission-contents: write
          permission-pull-requests: write

      # Writes what it did to the job summary.
      - name: Open pull requests
        env:
          GITHUB_TOKEN: ${{ steps.app.outputs.token || secrets.GITOPS_BOT_TOKEN || github.token }}
        run: |
          "$RUNNER_TEMP/tool/node_modules/.bin/gitops-init" bump --pr

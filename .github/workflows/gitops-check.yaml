# Finds what would fail on the cluster, and shows what a pull request does to it.
name: gitops-check

on:
  pull_request:
    branches:
      - main
  # A merge queue waits for this check on the very commit that it will merge.
  merge_group:

permissions: {}

concurrency:
  group: gitops-check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: check
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write # keeps the diff comment up to date
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2 # HEAD is the merge of the pull request, and HEAD^1 its base
          persist-credentials: false

      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false

      # Pinned, so that a new runner image cannot change how charts render. kustomize comes with the image.
      - uses: azure/setup-helm@9bc31f4ebc9c6b171d7bfbaa5d006ae7abdb4310 # v5.0.1
        with:
          version: v4.2.0

      - name: Install gitops-init
        env:
          TOOL: "."
        run: |
          # npm links a folder without installing what its build needs.
          if [ -d "$TOOL" ]; then (cd "$TOOL" && npm ci); fi
          npm install --prefix "$RUNNER_TEMP/tool" --no-save --no-audit -- "$TOOL"

      # --base also finds the steps that fail although both states are valid, such as a changed selector.
      - name: Check
        run: |
          "$RUNNER_TEMP/tool/node_modules/.bin/gitops-init" check --base HEAD^1

      - name: Comment with the diff
        if: ${{ !cancelled() && github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          "$RUNNER_TEMP/tool/node_modules/.bin/gitops-init" diff --base HEAD^1 --format markdown --comment "$PULL_REQUEST" >> "$GITHUB_STEP_SUMMARY"

      # The token of a pull request from a fork cannot comment.
      - name: Show the diff in the job summary
        if: ${{ !cancelled() && github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          "$RUNNER_TEMP/tool/node_modules/.bin/gitops-init" diff --base HEAD^1 --format markdown >> "$GITHUB_STEP_SUMMARY"

  # This needs no credentials, and reads no state.
  terraform:
    name: terraform
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - uses: hashicorp/setup-terraform@dfe3c3f87815947d99a8997f908cb6525fc44e9e # v4.0.1
        with:
          terraform_version: "~1.14.0"
          terraform_wrapper: false

      - name: Format
        run: terraform fmt -check -diff -recursive terraform

      - name: Validate
        if: ${{ !cancelled() }}
        run: |
          export TF_PLUGIN_CACHE_DIR="$RUNNER_TEMP/providers"
          mkdir -p "$TF_PLUGIN_CACHE_DIR"
          status=0
          for root in terraform/*/; do
            if ! compgen -G "$root*.tf" > /dev/null; then continue; fi
            echo "$root"
            terraform -chdir="$root" init -backend=false -input=false > /dev/null && terraform -chdir="$root" validate || status=1
          done
          exit "$status"

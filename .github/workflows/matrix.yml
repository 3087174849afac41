---
# Checked with actionlint. It has not run on GitHub.
name: matrix

"on":
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  lab:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        slurm: ["20.11", "22.05", "24.11", "26.05"]
    env:
      SLURM: ${{ matrix.slurm }}
    steps:
      - uses: actions/checkout@v4
      - run: make setup

      - name: Name the month, so that the images follow Debian's updates
        id: date
        run: echo "month=$(date +%Y-%m)" >>"$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        id: cache
        with:
          path: ${{ runner.temp }}/images.tar
          key: images-${{ matrix.slurm }}-${{ steps.date.outputs.month }}-${{ hashFiles('roles/image/**', 'src/slurmlab/images/**') }}
      - if: steps.cache.outputs.cache-hit == 'true'
        run: docker load --input "$RUNNER_TEMP/images.tar"

      - run: .venv/bin/ansible-playbook playbooks/matrix.yml -e "lab_slurm=$SLURM"

      - name: Save the image, and the base that its tag is made from
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          docker images --format '{{.Repository}}:{{.Tag}}' --filter reference=slurmlab --filter reference=debian |
            xargs docker save --output "$RUNNER_TEMP/images.tar"
      - name: Write the summary
        if: ${{ !cancelled() }}
        run: |
          .venv/bin/slurmlab summary "reports/lab/$SLURM" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.slurm }}
          path: reports/lab/${{ matrix.slurm }}

  compare:
    needs: lab
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make setup
      - uses: actions/download-artifact@v4
        with:
          path: reports/lab
      - name: List what differs
        run: |
          .venv/bin/slurmlab diff reports/lab/* | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"

name: dejapanic
description: Say whether a Go crash in this job is new, known or a regression.
branding:
  icon: repeat
  color: blue

inputs:
  server:
    description: The dejapanic server's address.
    required: true
  token:
    description: The project's submit token. A public project takes reports without one, as from a fork.
    required: false
  run:
    description: A shell command to run. Its crashes are submitted if it fails, and its status is the step's.
    required: false
  logs:
    description: Instead of run, the logs to submit, one path or pattern a line.
    required: false
  hang-after:
    description: With run, send SIGQUIT after this much silence, such as 10m.
    default: 0s
  fail-on:
    description: With logs, the verdicts that fail the step, such as new,regression.
    required: false
  project:
    description: The project, as owner/repo.
    default: ${{ github.repository }}
  working-directory:
    description: Where to run the command or find the logs.
    default: .

outputs:
  verdict:
    description: The gravest verdict, of regression, new, recurred, incomplete, known and fixed.
    value: ${{ steps.dejapanic.outputs.verdict }}
  crashes:
    description: How many crashes were found.
    value: ${{ steps.dejapanic.outputs.crashes }}
  report-url:
    description: That crash's report.
    value: ${{ steps.dejapanic.outputs.report-url }}
  cluster-url:
    description: Its cluster.
    value: ${{ steps.dejapanic.outputs.cluster-url }}
  issue-url:
    description: Its cluster's oldest issue.
    value: ${{ steps.dejapanic.outputs.issue-url }}

runs:
  using: composite
  steps:
    - name: Build dejapanic
      shell: bash
      env:
        # Whatever the job has set up for its own build.
        GOTOOLCHAIN: auto
        GOFLAGS: -buildvcs=false
        GOWORK: "off"
        GOOS: ""
        GOARCH: ""
        CGO_ENABLED: "0"
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/dejapanic/" ./cmd/dejapanic

    # Inputs come in as variables, so that none is read as part of this script.
    - id: dejapanic
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DEJAPANIC_SERVER: ${{ inputs.server }}
        DEJAPANIC_TOKEN: ${{ inputs.token }}
        DEJAPANIC_PROJECT: ${{ inputs.project }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_LOGS: ${{ inputs.logs }}
        INPUT_HANG_AFTER: ${{ inputs.hang-after }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
      run: |
        dejapanic="$RUNNER_TEMP/dejapanic/dejapanic"
        if [[ -n $INPUT_RUN ]]; then
          exec "$dejapanic" run --hang-after "$INPUT_HANG_AFTER" -- bash -eo pipefail -c "$INPUT_RUN"
        fi
        if [[ -z $INPUT_LOGS ]]; then
          echo "::error::Give the dejapanic action either run or logs."
          exit 2
        fi
        IFS=$'\n'
        # shellcheck disable=SC2086 # split by line, and patterns expanded
        exec "$dejapanic" submit --fail-on="$INPUT_FAIL_ON" -- $INPUT_LOGS

name: dejapanic
description: Say whether a Go crash in this job, or in an issue, is new, known or a regression.
branding:
  icon: repeat
  color: blue

inputs:
  server:
    description: The dejapanic server's address. Without one, the verdicts come from the repository's issues.
    required: false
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
    description: With logs, the verdicts that fail the step, such as new,regression,unexplained.
    required: false
  always:
    description: With run, true looks for crashes even if the command passes, as when a flaky test passed on retry.
    default: "false"
  failures:
    description: If true, failed tests that have no stack count too.
    default: "false"
  branch:
    description: The branch that the logs are of, if not this job's.
    required: false
  commit:
    description: The commit that the logs are of, if not this job's.
    required: false
  labels:
    description: With a server, labels for the reports, one KEY=VALUE a line.
    required: false
  comment:
    description: On an issue's event, false only prints the answer.
    default: "true"
  github-token:
    description: Without a server, the token that reads the issues and comments on them.
    default: ${{ github.token }}
  project:
    description: The project, as owner/repo.
    default: ${{ github.repository }}
  working-directory:
    description: Where to run the command or find the logs.
    default: .

outputs:
  verdict:
    description: The gravest verdict, of regression, new, recurred, incomplete, known and fixed, or none.
    value: ${{ steps.dejapanic.outputs.verdict }}
  crashes:
    description: How many crashes were found.
    value: ${{ steps.dejapanic.outputs.crashes }}
  unexplained:
    description: How many failed tests no crash accounts for.
    value: ${{ steps.dejapanic.outputs.unexplained }}
  report-url:
    description: That crash's report.
    value: ${{ steps.dejapanic.outputs.report-url }}
  cluster-url:
    description: Its cluster.
    value: ${{ steps.dejapanic.outputs.cluster-url }}
  issue-url:
    description: Its cluster's oldest issue.
    value: ${{ steps.dejapanic.outputs.issue-url }}

# Inputs come in as variables, so that none is read as part of a script.
runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      env:
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_LOGS: ${{ inputs.logs }}
        EVENT_ACTION: ${{ github.event.action }}
        EVENT_PULL: ${{ github.event.issue.pull_request.url }}
      run: bash "$GITHUB_ACTION_PATH/action/plan.sh"

    - id: download
      if: steps.plan.outputs.task != ''
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/download.sh"

    - id: binary
      if: steps.download.outputs.build-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/dejapanic
        key: ${{ steps.download.outputs.build-key }}

    # macOS runners have no Go on their path.
    - if: steps.download.outputs.no-go != '' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false

    - name: Build dejapanic
      if: steps.download.outputs.build-key != '' && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      env:
        # Whatever the job has set up for its own build.
        GOTOOLCHAIN: auto
        GOFLAGS: -buildvcs=false
        GOWORK: "off"
        GOOS: ""
        GOARCH: ""
        GOEXPERIMENT: ""
        CGO_ENABLED: "0"
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/dejapanic/" ./cmd/dejapanic

    # Now, since a job that fails saves nothing at its end.
    - if: steps.download.outputs.build-key != '' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/dejapanic
        key: ${{ steps.download.outputs.build-key }}

    - if: steps.plan.outputs.issues-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/dejapanic-issues
        key: ${{ steps.plan.outputs.issues-key }}
        restore-keys: dejapanic-issues-

    - id: dejapanic
      if: steps.plan.outputs.task != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TASK: ${{ steps.plan.outputs.task }}
        DEJAPANIC_SERVER: ${{ inputs.server }}
        DEJAPANIC_TOKEN: ${{ inputs.token }}
        DEJAPANIC_PROJECT: ${{ inputs.project }}
        DEJAPANIC_LABELS: ${{ inputs.labels }}
        DEJAPANIC_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_LOGS: ${{ inputs.logs }}
        INPUT_HANG_AFTER: ${{ inputs.hang-after }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ALWAYS: ${{ inputs.always }}
        INPUT_FAILURES: ${{ inputs.failures }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_COMMENT: ${{ inputs.comment }}
        EVENT_ISSUE: ${{ github.event.issue.number }}
      run: exec bash "$GITHUB_ACTION_PATH/action/run.sh"

    # Tests that passed have read nothing new.
    - if: always() && steps.plan.outputs.issues-key != '' && steps.dejapanic.outputs.crashes != '0'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/dejapanic-issues
        key: ${{ steps.plan.outputs.issues-key }}

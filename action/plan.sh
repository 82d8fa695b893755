#!/usr/bin/env bash
# Decides what the action does, and names its cache of issues.
set -euo pipefail

if [[ -n $INPUT_RUN ]]; then
	task=run
elif [[ -n $INPUT_LOGS ]]; then
	task=logs
elif [[ -n $INPUT_SERVER ]]; then
	echo "::error::Give the dejapanic action either run or logs."
	exit 2
elif [[ $GITHUB_EVENT_NAME != issues && $GITHUB_EVENT_NAME != issue_comment ]]; then
	task=refresh
elif [[ -n $EVENT_PULL || $GITHUB_EVENT_NAME.$EVENT_ACTION =~ ^issues\.(deleted|transferred)$ ]]; then
	exit 0 # a pull request's comment, or an issue that has gone
else
	task=issue
fi

{
	echo "task=$task"
	if [[ -z $INPUT_SERVER ]]; then
		# A cache's entry cannot be changed, so each run saves its own and restores the latest.
		echo "issues-key=dejapanic-issues-$GITHUB_RUN_ID-$RANDOM$RANDOM"
	fi
} >>"$GITHUB_OUTPUT"

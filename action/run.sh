#!/usr/bin/env bash
# Does the task that plan.sh chose. Of an issue it gets only the number: dejapanic fetches the text.
# shellcheck disable=SC2153 # the variables come from action.yml
set -euo pipefail

dejapanic="$RUNNER_TEMP/dejapanic/dejapanic"

tracker=(--github-url "$GITHUB_SERVER_URL" --cache-dir "$RUNNER_TEMP/dejapanic-issues")
if [[ -z $DEJAPANIC_SERVER && $(git rev-parse --is-shallow-repository 2>/dev/null) == false ]]; then
	tracker+=(--source "$(git rev-parse --absolute-git-dir)")
else
	tracker+=(--no-source)
fi

flags=()
[[ -z $INPUT_BRANCH ]] || flags+=("--branch=$INPUT_BRANCH")
[[ -z $INPUT_COMMIT ]] || flags+=("--commit=$INPUT_COMMIT")
[[ $INPUT_FAILURES != true ]] || flags+=(--failures)
send=submit
if [[ -z $DEJAPANIC_SERVER ]]; then
	send=match
	flags+=("--github=$DEJAPANIC_PROJECT" "${tracker[@]}")
fi

case $TASK in
issue)
	[[ $INPUT_COMMENT != true ]] || tracker+=(--comment)
	exec "$dejapanic" dupes "$GITHUB_REPOSITORY" "--issue=$EVENT_ISSUE" "${tracker[@]}"
	;;
refresh)
	# Issues' titles are printed, and must not be taken for the runner's commands.
	pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
	echo "::stop-commands::$pause"
	trap 'echo "::$pause::"' EXIT
	"$dejapanic" dupes "$DEJAPANIC_PROJECT" "${tracker[@]}" 2>&1
	;;
run)
	flags+=("--hang-after=$INPUT_HANG_AFTER")
	[[ $INPUT_ALWAYS != true ]] || flags+=(--always)
	exec "$dejapanic" run "${flags[@]}" -- env -u DEJAPANIC_GITHUB_TOKEN bash -eo pipefail -c "$INPUT_RUN"
	;;
logs)
	flags+=("--fail-on=$INPUT_FAIL_ON")
	IFS=$'\n'
	# shellcheck disable=SC2086 # split by line, and patterns expanded
	exec "$dejapanic" "$send" "${flags[@]}" -- $INPUT_LOGS
	;;
esac

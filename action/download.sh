#!/usr/bin/env bash
# Fetches the released binary of the action's own commit, and verifies it. Where there is none, it says that one must be built.
# It uses git and plain downloads, which cost none of the token's requests.
set -euo pipefail

build() {
	echo "$1, so dejapanic is built from source."
	# The action may be named by a branch, so its binary is known by its source.
	cd "$GITHUB_ACTION_PATH"
	source_hash=$(find . -name .git -prune -o -name testdata -prune -o -type f -print | LC_ALL=C sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)
	echo "build-key=dejapanic-binary-$RUNNER_OS-$RUNNER_ARCH-$source_hash" >>"$GITHUB_OUTPUT"
	command -v go >/dev/null || echo "no-go=true" >>"$GITHUB_OUTPUT"
	exit 0
}

[[ -n $ACTION_REPOSITORY && -n $ACTION_REF ]] || build "The action is a local copy"
repository=$GITHUB_SERVER_URL/$ACTION_REPOSITORY

# The ref is a tag, a branch or a commit. An annotated tag's second line, which ends in ^{}, has its commit.
refs=$(GIT_TERMINAL_PROMPT=0 git -C "$RUNNER_TEMP" ls-remote --tags --heads "$repository") || build "The action's tags could not be listed"
tag=$(awk -v ref="$ACTION_REF" '
	{ sub(/\^\{\}$/, "", $2); commits[$2] = $1 }
	END {
		commit = ref
		if (("refs/heads/" ref) in commits) commit = commits["refs/heads/" ref]
		if (("refs/tags/" ref) in commits) commit = commits["refs/tags/" ref]
		for (name in commits) if (commits[name] == commit && name ~ /^refs\/tags\/v[0-9]+\.[0-9]+\.[0-9]+[-.0-9A-Za-z]*$/) print substr(name, 11)
	}' <<<"$refs" | LC_ALL=C sort | sed -n 1p)
[[ -n $tag ]] || build "$ACTION_REF is no release"

case $RUNNER_OS in
Linux) os=linux extension=tar.gz ;;
macOS) os=darwin extension=tar.gz ;;
Windows) os=windows extension=zip ;;
*) build "$RUNNER_OS has no binary" ;;
esac
case $RUNNER_ARCH in
X64) arch=amd64 ;;
ARM64) arch=arm64 ;;
*) build "$RUNNER_ARCH has no binary" ;;
esac
name=dejapanic_${tag}_${os}_$arch
archive=$name.$extension

cd "$RUNNER_TEMP"
downloads=$(mktemp -d dejapanic-download.XXXXXX)
cd "$downloads"
for file in checksums.txt "$archive"; do
	curl --fail --silent --show-error --location --retry 3 --max-time 120 --output "$file" "$repository/releases/download/$tag/$file" ||
		build "$file of $tag could not be downloaded"
done

want=$(awk -v file="$archive" '$2 == file { print $1 }' checksums.txt)
got=$( (sha256sum "$archive" 2>/dev/null || shasum -a 256 "$archive") | cut -c1-64)
if [[ $got != "$want" ]]; then
	echo "::error::$archive does not match its release's checksums.txt, so it was not run. Run the job again; if that fails too, tell $ACTION_REPOSITORY."
	exit 2
fi

if [[ $extension == zip ]]; then
	unzip -q "$archive"
else
	tar -xzf "$archive"
fi
rm -rf ../dejapanic # of an earlier step in this job
mv "$name" ../dejapanic
echo "dejapanic $tag is downloaded and verified."

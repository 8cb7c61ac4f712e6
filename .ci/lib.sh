# Sourced by the other scripts.

# With the same flags everywhere, each package is compiled once for all checks.
# No check uses a debugger, and go vet is a step of its own.
export GOFLAGS='-trimpath -gcflags=all=-dwarf=false -vet=off' CGO_ENABLED=0

# find_data sets $data to the folder of public data sets, which are no part of the
# project. Without it the check is skipped, unless CI is set.
find_data() {
  data=${TIDEMARK_DATA:-../shared/data}
  if [ -d "$data" ]; then
    data=$(realpath "$data")
    return
  fi
  echo "There are no data sets in $data. TIDEMARK_DATA may name another folder."
  [ -z "${CI:-}" ] || exit 1
  exit 0
}

# passes TEST ARGS... is go test, for which it is a failure too if TEST is skipped or missing.
passes() {
  local output status=0
  output=$(go test -count=1 -v -run "^$1\$" "${@:2}") || status=$?
  if [ $status != 0 ] || ! grep -q -e "^--- PASS: $1 " <<<"$output" || grep -q -e '--- SKIP' <<<"$output"; then
    echo "$output"
    return 1
  fi
  grep -e '^ok' <<<"$output"
}

# step COMMAND... runs it, and says how long that took.
step() {
  echo "== $*"
  local started=$SECONDS
  "$@"
  echo "   done in $((SECONDS - started)) s"
}

# race ARGS... is go test under the race detector. By default that makes each
# process sleep a second as it exits, and the command's tests start hundreds.
race() { CGO_ENABLED=1 GORACE=atexit_sleep_ms=10 go test -race -timeout 30m "$@"; }

# cross_compile SYSTEM/PROCESSOR... builds the command. Nothing runs the result, so no time goes into optimising it.
cross_compile() {
  local platform
  for platform; do
    echo "$platform"
    GOOS=${platform%/*} GOARCH=${platform#*/} go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o /dev/null ./cmd/tidemark
  done
}

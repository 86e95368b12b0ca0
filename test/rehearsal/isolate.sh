#!/bin/sh
# Usage: isolate.sh [SCENARIO] [vitest flags]. Runs the rehearsal where the only network is loopback.
case ${1--} in -*) scenario= ;; *) scenario=$1 && shift ;; esac

# The process namespace ends every controller with the run, even after an interrupt.
# shellcheck disable=SC2086 # The chart server is a command with its arguments.
exec unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
  sh -c 'ip link set lo up && "$@"' rehearsal $GITOPS_TEST_CHART_SERVER \
  npx vitest run "test/rehearsal/$scenario" --reporter=verbose --maxWorkers=1 "$@"

#!/usr/bin/env bash
# Builds an image, runs it locked down, and has it judge a photo of a live face.
set -euo pipefail
usage="usage: deploy/smoke.sh cpu|gpu SELFIE"
target=${1:?$usage}
selfie=${2:?$usage}
image=livegate:$target

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

[ -r "$selfie" ] || fail "cannot read $selfie"
docker build --target "$target" --tag "$image" "$(dirname "$0")/.."

flags=(--read-only --cap-drop ALL --security-opt no-new-privileges --publish 127.0.0.1::8000)
device=cpu
if [ "$target" = gpu ]; then
    flags+=(--gpus all)
    device=cuda
fi
LIVEGATE_API_KEYS=$(openssl rand -hex 24)
export LIVEGATE_API_KEYS
container=$(docker run --detach --env LIVEGATE_API_KEYS "${flags[@]}" "$image")
trap 'docker logs "$container"; docker rm --force "$container" >/dev/null' EXIT

state() { docker inspect --format "{{.State.$1}}" "$container"; }
for _ in $(seq 150); do
    [ "$(state Health.Status)" = starting ] || break
    sleep 1
done
[ "$(state Health.Status)" = healthy ] || fail "the container did not become healthy"

url=http://$(docker port "$container" 8000/tcp)
call() { curl --silent --header "Authorization: Bearer $LIVEGATE_API_KEYS" "$@"; }
[[ $(curl --silent "$url/v1/model") = *'"unauthorized"'* ]] || fail "it answers with no key"
[[ $(call "$url/v1/model") = *"\"device\":\"$device\""* ]] || fail "it is not on $device"
[[ $(call --data-binary "@$selfie" "$url/v1/liveness") = *'"verdict":"live"'* ]] ||
    fail "the selfie is not live"
[ "$(docker exec "$container" id -u)" != 0 ] || fail "it runs as root"
if docker exec "$container" python -c "import torch" 2>/dev/null; then fail "it holds torch"; fi

docker stop --time 50 "$container" >/dev/null
[ "$(state ExitCode)" = 0 ] || fail "it did not stop cleanly"
echo "$image passed"

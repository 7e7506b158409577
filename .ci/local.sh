# Sourced at the root of the checkout, with $tmp an empty directory. It makes the go
# command fetch aio from a copy of HEAD's history, as if that were the published main.
aio=github.com/aio-go/aio

git init --quiet --bare --initial-branch=main "$tmp/aio.git"
git -C "$tmp/aio.git" fetch --quiet --no-tags "$PWD" HEAD:refs/heads/main

n=${GIT_CONFIG_COUNT:-0}
export "GIT_CONFIG_KEY_$n=url.file://$tmp/aio.git.insteadOf" "GIT_CONFIG_VALUE_$n=https://$aio"
export GIT_CONFIG_COUNT=$((n + 1)) GOPRIVATE=${aio%/*} GOWORK=off

# An empty module cache cannot answer with an older aio, and keeps unpublished commits
# out of the usual cache, which serves the other modules.
GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
GOFLAGS="$(go env GOFLAGS) -modcacherw"
export GOPROXY GOFLAGS GOMODCACHE=$tmp/modules

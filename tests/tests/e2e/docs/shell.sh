# Runs each argument as a command of the docs, inside the sandbox.
set -eo pipefail
shopt -s extglob
set +h # a page may install a program that it has already run from ~/bin
exec 2>&1
here=$(dirname "$0")
built=$CARGO_BUILD_BUILD_DIR/debug

export REPOSITORY_URL=file://$(echo /tmp/*.git)
export CARGO_INSTALL_ROOT=$HOME/.cargo CARGO_NET_OFFLINE=true CARGO_PROFILE_DEV_DEBUG=false
export PATH=$CARGO_INSTALL_ROOT/bin:$HOME/bin:$TOOLCHAIN/bin:$ROOT/target/tools/bin:/usr/local/bin:/usr/bin:/bin
export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.com,DATE=2026-01-01T00:00:00Z}
mkdir -p ~/bin && cd

publish() (
  export GIT_DIR=/tmp/new
  git init --quiet --bare
  git -C "$ROOT" --work-tree . add --all
  git -C "$ROOT" --work-tree . commit --quiet --message test
  repository=/tmp/$(git rev-parse HEAD).git
  mv $GIT_DIR "$repository" && unset GIT_DIR
  ln -s /usr/bin/env "$repository/env"
  # Offline, cargo reads a git URL only if it has fetched it before.
  cargo new /tmp/fetch && cd /tmp/fetch
  CARGO_NET_OFFLINE=false cargo add telemetry-core --git "file://$repository" --dry-run
)

# What a page's reader has at hand: the tutorial's crate, the programs, and what they have written.
prepare() {
  ln -s "$built"/{telemetry,example-!(*.d)} ~/bin
  ln -s "$built/example-minimal" ~/bin/acme-engine
  git init --quiet --initial-branch main acme-engine && cd acme-engine
  cp -r "$ROOT"/examples "$ROOT"/examples/minimal/{src,telemetry} .
  cargo init
  cargo add telemetry-core --git "$REPOSITORY_URL" --features review
  git add --all && git commit --quiet --message test && git remote add origin .
  mkdir reports
  for threads in 2 4 4 4 4 16; do
    THREADS=$threads ACME_ENGINE_TELEMETRY_ENDPOINT=file://reports/2026-01-01.jsonl acme-engine
  done
  telemetry run --job-dir job -- example-engine serve
  cp -r job old-job
  cp -r reports ~/acme-reports
  cp examples/job/job.toml .
  cp -P ~/bin/example-engine train && touch train.py
  cc -shared -fPIC -o ~/bin/libnvidia-ml.so.1 "$here/../devices/nvml.c"
  cp -a ~ /tmp/prepared
}

# Undoes what the last page did.
reset() {
  cd / && rm -rf ~ && cp -r /tmp/prepared ~ && cd ~/acme-engine
  export LD_LIBRARY_PATH=~/bin GPUS=1
  export GITHUB_BASE_REF=main GITHUB_STEP_SUMMARY=~/summary.md RUNNER_TEMP=~
  stand_ins
}

source "$here/exceptions.sh"
for line; do
  printf '$ %s\n' "$line"
  run "$line"
done

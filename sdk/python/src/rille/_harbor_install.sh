# Installs $RILLE_SOURCE in the current folder of a task's container, as ./rille. The task's own PATH stays as it was.
set -eu

if [ -n "$RILLE_NEEDS_NODE" ]; then
  release=${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}/latest-v22.x
  machine=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  curl -fsSL --retry 3 "$release/SHASUMS256.txt" | grep -e "-linux-$machine.tar.gz$" > node.sha256
  read -r _ archive < node.sha256
  curl -fsSL --retry 3 -o "$archive" "$release/$archive"
  sha256sum -c node.sha256
  mkdir -p node
  tar -xzf "$archive" -C node --strip-components 1 --no-same-owner
  rm "$archive"
  PATH=$PWD/node/bin:$PATH
fi

npm install --global --prefix "$PWD" --no-audit --no-fund --no-update-notifier -- "$RILLE_SOURCE"
printf '#!/bin/sh\nexec "%s" "%s" "$@"\n' "$(node -p process.execPath)" "$PWD/bin/rille" > rille
chmod 755 rille
./rille --version

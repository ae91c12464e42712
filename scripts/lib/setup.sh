# Sourced by the other scripts. Each function installs only what is missing.

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >/dev/null
}

# at_least WANTED FOUND
at_least() {
  [ -n "$2" ] && [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$1" ]
}

need_rust() {
  need_packages build-essential pkg-config curl ca-certificates
  local wanted
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  has_rust() { at_least "$wanted" "$(cargo --version 2>/dev/null | cut -d ' ' -f 2)"; }
  has_rust && return
  export PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
  has_rust && return
  echo "Installing Rust $wanted with rustup" >&2
  if ! command -v rustup >/dev/null; then
    curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs |
      sh -s -- -y --no-modify-path --default-toolchain none >&2
  fi
  rustup toolchain install "$wanted" --profile minimal --component clippy,rustfmt >&2
  export RUSTUP_TOOLCHAIN=$wanted
}

# Debian 12's own Node.js is too old for Vite, so a newer one goes into .tools.
need_node() {
  export PATH="$PWD/.tools/node/bin:$PATH"
  if at_least 20.19 "$(node --version 2>/dev/null | tr -d v)" && command -v npm >/dev/null; then
    return
  fi
  need_packages curl ca-certificates
  local version=v22.12.0 system archive
  system=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/x64/; s/aarch64/arm64/')
  archive=node-$version-$system.tar.gz
  echo "Installing Node.js $version into .tools" >&2
  mkdir -p .tools/node
  (
    cd .tools
    curl --proto '=https' --fail --silent --show-error --remote-name-all \
      "https://nodejs.org/dist/$version/{$archive,SHASUMS256.txt}"
    grep " $archive\$" SHASUMS256.txt | sha256sum --check --quiet
    tar -xzf "$archive" -C node --strip-components 1
    rm "$archive" SHASUMS256.txt
  )
}

need_desktop() {
  need_rust
  need_node
  need_packages libwebkit2gtk-4.1-dev libayatana-appindicator3-dev
}

need_window_tests() {
  need_packages webkit2gtk-driver xvfb xauth xdotool openbox dbus-daemon dbus-tests procps chromium
  # Without `ip`, the test of an observer on another network would skip itself.
  need_packages iproute2 git
}

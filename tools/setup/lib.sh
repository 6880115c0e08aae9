# Helpers for the steps of install.sh. Third-party packages are unpacked under $PACKAGES, not installed, so the
# machine keeps its own drivers and its own apt sources.

CACHE=$(realpath -m "${WAVELIFT_CACHE:-$HOME/.cache/wavelift}")
PACKAGES=$CACHE/packages

say() { printf '== %s\n' "$*"; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_debian PACKAGE...: installs those that the machine lacks.
install_debian() {
  local name missing=()
  for name in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
  done
  [ ${#missing[@]} = 0 ] && return
  say "installing ${missing[*]}"
  # A stranger's source that is out of reach must not stop us; a missing Debian list fails the install below.
  as_root apt-get -qq update || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# The Debian mirror that this machine uses.
debian_mirror() {
  local mirror
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  [ -n "$mirror" ] || { echo "apt has no source for Debian 12 (bookworm)" >&2; return 1; }
  echo "$mirror"
}

# private_apt bookworm|trixie ARGUMENT...: apt-get on a state of our own, which knows the release with its contrib
# and backports, and takes nothing to be installed.
private_apt() {
  local release=$1 state=$CACHE/apt/$1 mirror
  shift
  local apt=(apt-get -qq -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 -o "Dir::Cache=$state/cache"
    -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts"
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status")
  # Lists go stale when Debian replaces a package, so they last for one run of the script.
  if [ "$(cat "$state/updated-by" 2>/dev/null)" != $$ ]; then
    mkdir -p "$state"/{lists/partial,cache/archives/partial,parts}
    : >"$state/status"
    mirror=$(debian_mirror)
    printf 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main contrib\n' \
      "$mirror" "$release" "$mirror" "$release-backports" >"$state/sources.list"
    "${apt[@]}" update
    echo $$ >"$state/updated-by"
  fi
  "${apt[@]}" "$@"
}

# provide NAME COMMAND...: unless $PACKAGES/NAME is complete, runs COMMAND in an empty scratch folder, with $TARGET
# naming the folder to fill.
provide() {
  local TARGET=$PACKAGES/$1 scratch
  [ -e "$TARGET/.done" ] && return
  say "unpacking $1"
  shift
  rm -rf "$TARGET"
  mkdir -p "$TARGET"
  scratch=$(mktemp -d)
  (
    cd "$scratch"
    "$@"
  )
  rm -rf "$scratch"
  touch "$TARGET/.done"
}

# debs SUITE PACKAGE...: for `provide`. Unpacks exactly these packages. SUITE is bookworm or trixie, or their backports.
debs() {
  local suite=$1 deb
  shift
  private_apt "${suite%-backports}" download -t "$suite" "$@"
  for deb in *.deb; do dpkg -x "$deb" "$TARGET"; done
}

# debs_with_dependencies SUITE PACKAGE...: for `provide`. Unpacks them with all that they need, down to the loader.
debs_with_dependencies() {
  local suite=$1 deb
  shift
  mkdir partial
  private_apt "${suite%-backports}" install -y --download-only --no-install-recommends -t "$suite" \
    -o "Dir::Cache::archives=$PWD" "$@"
  for deb in *.deb; do dpkg -x "$deb" "$TARGET"; done
}

# part_of_deb PACKAGE PATTERN...: for `provide`. Unpacks only the files of a bookworm package that match.
part_of_deb() {
  private_apt bookworm download -t bookworm "$1"
  shift
  dpkg --fsys-tarfile ./*.deb | tar -x -C "$TARGET" --no-same-owner --wildcards "$@"
}

# npm_package NAME@VERSION [PATTERN...]: for `provide`. With patterns, unpacks only the files that match.
npm_package() {
  npm pack --silent "$1" >/dev/null
  tar -xf ./*.tgz -C "$TARGET" --no-same-owner --strip-components=1 --wildcards "${@:2}"
}

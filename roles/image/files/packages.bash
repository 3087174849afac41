# shellcheck shell=bash
# The package manager, for the scripts that build the image.
export DEBIAN_FRONTEND=noninteractive

refuse() {
  echo "slurmlab: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

installed_slurm_packages() {
  dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
    awk '$1 != "not-installed" && $1 != "config-files" && $2 ~ /slurm/ { print $2 }'
}

refresh_packages() {
  has apt-get || return 0
  if apt-get update -q || [ -z "$ARCHIVE" ]; then return; fi
  local suite
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  rm -f /etc/apt/sources.list.d/debian.sources
  # An archive's Release files are never renewed.
  echo "deb [check-valid-until=no] $ARCHIVE $suite main" >/etc/apt/sources.list
  apt-get update -q
}

apt_install() {
  apt-get install -y -q --no-install-recommends --no-upgrade --no-remove \
    -o Dpkg::Options::=--force-unsafe-io -o Dpkg::Options::=--force-confold "$@"
}

dnf_install() { dnf install -y --setopt=install_weak_deps=False --exclude='*slurm*' "$@"; }

# No layer may hold the key that installing munge made.
tidy() {
  rm -rf /etc/munge/munge.key /var/lib/apt/lists/* /var/cache/{apt/*.bin,apt/archives/*.deb,dnf}
}

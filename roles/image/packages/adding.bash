# shellcheck shell=bash
# For a script that adds packages to the image. Its folder holds what slurmlab.images.layers sent.
# Python's packages go into the environment VENV.
# shellcheck source=roles/image/files/packages.bash
ARCHIVE='' && . /usr/local/lib/lab/packages.bash
PYTHON_DOES_NOT_FIT=86
python=$(python3 -V)

while IFS= read -r setting; do export "${setting?}"; done <settings
[ ! -s certificates ] || export PIP_CERT=$PWD/certificates
export PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1
pip() { "$VENV/bin/python" -m pip "$@"; }

misfit() {
  echo "this Slurm's image has $python, which is too old (or too new) for $1"
  exit $PYTHON_DOES_NOT_FIT
}

# Only if pip takes it once the Python is ignored. A misspelt version is an error.
blame_python() {
  local package trial=(install --quiet --no-deps --upgrade --target trial)
  for package; do
    if pip "${trial[@]}" "$package" &>/dev/null; then continue; fi
    if pip "${trial[@]}" --ignore-requires-python "$package" &>/dev/null; then
      misfit "${package##*/}"
    fi
  done
}

install_python_packages() {
  local packages source wheel
  mapfile -t packages <requirements
  for source in sources/*; do
    [ -e "$source" ] || continue
    local what=("$source"/*)
    [ ${#what[@]} = 1 ] && [[ ${what[0]} = *.whl || ${what[0]} = *.tar.gz ]] || what=("$source")
    # The source comes without its git history, from which some take their version.
    SETUPTOOLS_SCM_PRETEND_VERSION=999 pip wheel --no-deps --ignore-requires-python \
      --wheel-dir "wheels/$source" "./${what[0]}"
    for wheel in "wheels/$source"/*.whl; do
      packages+=("./$wheel$(cat "extras/${source##*/}")")
    done
  done
  pip install "${packages[@]}" && return
  blame_python "${packages[@]}"
  exit 1
}

has_python_packages() { [ -s requirements ] || [ -d sources ]; }

install_system_packages() {
  [ -s apt ] || return 0
  local names
  refresh_packages
  mapfile -t names <apt
  if has apt-get; then apt_install "${names[@]}"; else dnf_install "${names[@]}"; fi
}

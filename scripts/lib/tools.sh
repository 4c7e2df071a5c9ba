# shellcheck shell=bash
# Finds the programs that the scripts need, or installs them from conda-forge. Source it, then:
#
#   need_tools NAME 'PACKAGE...' PROGRAM...
#   need_tools go go go gofmt || exit
#
# On success every PROGRAM is on PATH. Those already there are used as they are. Otherwise the
# PACKAGEs are installed, once, into ${XDG_CACHE_HOME:-~/.cache}/keyq/NAME. On failure it says why
# and returns 69 (EX_UNAVAILABLE).

have_tools() {
    local program
    for program; do
        command -v "$program" >/dev/null || return 1
    done
}

need_tools() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/keyq/$1 packages
    read -ra packages <<<"$2"
    shift 2
    have_tools "$@" && return
    if ! PATH=$prefix/bin:$PATH have_tools "$@"; then
        if ! have_tools micromamba; then
            echo "error: this needs $*. Put them on PATH, or install micromamba so that they can be fetched from conda-forge." >&2
            return 69
        fi
        echo "Installing ${packages[*]} from conda-forge into $prefix" >&2
        mkdir -p "${prefix%/*}"
        (
            # Two scripts may get here at once: the second waits, then finds the work done.
            if have_tools flock; then flock 9; fi
            PATH=$prefix/bin:$PATH have_tools "$@" ||
                micromamba create --yes --quiet --prefix "$prefix" \
                    --override-channels --channel conda-forge "${packages[@]}" >&2
        ) 9>"$prefix.lock" || true
        if ! PATH=$prefix/bin:$PATH have_tools "$@"; then
            echo "error: micromamba could not install ${packages[*]}. Put $* on PATH." >&2
            return 69
        fi
    fi
    export PATH=$prefix/bin:$PATH
}

# Makes sure that `cargo -Zbuild-std` finds the standard library's source, or returns 69.
need_rust_source() {
    local library=lib/rustlib/src/rust/library version prefix
    [[ -d $(rustc --print sysroot)/$library ]] && return
    version=$(rustc --version | cut -d' ' -f2)
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/keyq/rust-src-$version
    if [[ ! -d $prefix/$library ]] && have_tools micromamba; then
        echo "Installing rust-src $version from conda-forge into $prefix" >&2
        micromamba create --yes --quiet --prefix "$prefix" \
            --override-channels --channel conda-forge "rust-src=$version" >&2 || true
    fi
    if [[ -d $prefix/$library ]]; then
        # Cargo has no other way to be told of a source outside its toolchain.
        export __CARGO_TESTS_ONLY_SRC_ROOT=$prefix/$library
    elif ! { have_tools rustup && rustup component add rust-src; }; then
        echo "error: this needs rust-src $version, from rustup or through micromamba." >&2
        return 69
    fi
}

# Shared by the scripts in this folder. Source it from bash.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/libremodular-dev
mkdir -p "$cache"

inkscape_packages=(inkscape python3-lxml python3-numpy python3-cssselect python3-scour python3-tinycss2)
# The applications that Debian 12 and 13 both carry, and what drives them without a screen.
application_packages=(
    "${inkscape_packages[@]}"
    blender libegl1 libegl-mesa0 libglx-mesa0 libgl1-mesa-dri
    krita python3-pyqt5
    libreoffice-writer libreoffice-calc libreoffice-impress
    python3-uno libreoffice-script-provider-python
    poppler-utils
)
display_packages=(xvfb xauth fonts-dejavu-core)

say() { echo "$(basename "$0"): $*" >&2; }

fail() {
    say "error: $*"
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# once STAMP KEY COMMAND...: runs COMMAND unless it has already succeeded for KEY.
# Callers that arrive together wait for the first; an interrupted run leaves no stamp.
once() {
    local stamp=$1 key=$2
    shift 2
    stamped "$stamp" "$key" && return
    (
        flock 9
        stamped "$stamp" "$key" && exit
        rm -f "$stamp"
        "$@" >&2
        echo "$key" >"$stamp"
    ) 9>"$stamp.lock"
}

stamped() { [[ -f $1 && $(<"$1") == "$2" ]]; }

# Installs those of the named Debian packages that are missing.
install_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=900 "${missing[@]}" >/dev/null
}

# The pinned Python tools, in $venv/bin.
venv=$cache/venv

install_python_tools() { install_venv "$venv" "$checkout/tests/requirements.txt"; }

# install_venv FOLDER REQUIREMENTS_FILE
install_venv() { once "$1.stamp" "$(<"$2")" create_venv "$@"; }

create_venv() {
    say "installing $2 in $1"
    python3 -m venv --clear "$1"
    "$1/bin/pip" install --quiet --requirement "$2"
}

# Other programs' libraries, which make and read the tests' documents. tests/fidelity puts the
# folder last on the path, so that the Debian 13 folder can share it and keep its own lxml and numpy.
libraries=$cache/libraries

install_libraries() {
    local pins=$checkout/tests/fidelity/requirements.txt
    once "$libraries.stamp" "$(<"$pins")" fetch_libraries "$pins"
}

fetch_libraries() {
    install_python_tools
    say "installing $1 in $libraries"
    rm -rf "$libraries"
    "$venv/bin/pip" install --quiet --no-deps --no-compile --target "$libraries" --requirement "$1"
}

cargo_deny_version=0.19.0
cargo_deny=$cache/cargo-deny/bin/cargo-deny

install_cargo_deny() {
    once "$cache/cargo-deny.stamp" "$cargo_deny_version" fetch_cargo_deny "$cache/cargo-deny"
}

# conda-forge's build takes seconds, and compiling it several minutes.
fetch_cargo_deny() {
    rm -rf "$1"
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
            "cargo-deny=$cargo_deny_version"
    else
        cargo install --locked --root "$1" "cargo-deny@$cargo_deny_version"
    fi
}

# One compiler builds every guest, so that a component's bytes follow from its source.
guest_rust=1.96.0
guest_target=wasm32-unknown-unknown

# Puts that compiler first on PATH, and points cargo at the guests' own target folder.
use_guest_toolchain() {
    local toolchain
    toolchain=$(RUSTUP_AUTO_INSTALL=0 rustup run "$guest_rust" rustc --print sysroot 2>/dev/null) || true
    if [[ ! -d $toolchain/lib/rustlib/$guest_target || -z $toolchain ]]; then
        toolchain=$cache/rust-$guest_rust
        once "$toolchain.stamp" "$guest_target" install_guest_toolchain "$toolchain"
    fi
    export PATH=$toolchain/bin:$PATH
    if [[ -n ${CARGO_TARGET_DIR:-} ]]; then
        CARGO_TARGET_DIR=$(realpath -m "$CARGO_TARGET_DIR/modules")
    else
        export CARGO_TARGET_DIR=$checkout/modules/target
    fi
}

install_guest_toolchain() {
    command -v micromamba >/dev/null ||
        fail "guests need Rust $guest_rust: install micromamba, or run" \
            "rustup toolchain install $guest_rust --target $guest_target"
    say "installing Rust $guest_rust in $1"
    rm -rf "$1"
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
        "rust=$guest_rust" "rust-std-$guest_target=$guest_rust"
}

windows_target=x86_64-pc-windows-gnu
# All that is made for Windows, and what Wine can see of the cache.
windows_cache=$cache/windows

# Puts a Rust that builds for Windows first on PATH. MinGW links for it.
use_windows_toolchain() {
    mkdir -p "$windows_cache"
    install_packages gcc-mingw-w64-x86-64-win32
    once "$windows_cache/rust.stamp" "$guest_rust" install_windows_toolchain "$windows_cache/rust"
    export PATH=$windows_cache/rust/bin:$PATH
}

# conda-forge has no standard library for this target, so it is built from its source.
install_windows_toolchain() (
    say "installing Rust $guest_rust for Windows in $1"
    rm -rf "$1"
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
        "rust=$guest_rust" "rust-src=$guest_rust"
    export PATH=$1/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$1/std/target
    libraries=$1/lib/rustlib/$windows_target/lib
    cargo new --quiet --lib --vcs none --name empty "$1/std"
    cd "$1/std"
    RUSTFLAGS=-Cembed-bitcode=yes cargo build --release -Zbuild-std --target "$windows_target"
    rm "target/$windows_target"/release/deps/libempty-*
    install -Dt "$libraries" "target/$windows_target"/release/deps/*.{rlib,rmeta}
    for part in rsbegin rsend; do
        rustc --target "$windows_target" --emit obj -o "$libraries/$part.o" \
            "$1/lib/rustlib/src/rust/library/rtstartup/$part.rs"
    done
    rm -r "$1/std"
)

# Sets $componentize to the program that wraps a guest into a component. It is kept by the digest
# of its source, so that every checkout on the machine shares one build.
use_componentize() {
    local digest
    digest=$(cat "$checkout"/modules/componentize/{Cargo.toml,src/*.rs} | sha256sum)
    componentize=$cache/componentize-${digest::16}
    once "$componentize.stamp" built build_componentize
}

build_componentize() {
    say "building componentize"
    cargo build --locked --manifest-path "$checkout/modules/componentize/Cargo.toml" \
        --config profile.dev.debug=false
    install -D "$CARGO_TARGET_DIR/debug/componentize" "$componentize"
}

install_test_dependencies() {
    install_python_tools
    install_libraries
    "$checkout/scripts/install-clients" >/dev/null
    install_packages debootstrap strace graphviz minisign sqlite3 freecad-python3 lua5.4 mpv \
        flatpak bubblewrap "${application_packages[@]}" "${display_packages[@]}"
    "$checkout/scripts/debian13"
}

# Runs COMMAND... while the tests' dependencies install, and waits for both.
while_installing() {
    install_test_dependencies &
    local installing=$! status=0
    "$@" || status=$?
    # Also after a failure: an interrupted dpkg would leave the system half configured.
    wait "$installing"
    return "$status"
}

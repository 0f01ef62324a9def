# Fetches the pinned tools that ./build needs, once for all your modules. Nothing here needs root.
set -euo pipefail

tools=${XDG_CACHE_HOME:-$HOME/.cache}/libremodular-tools
mkdir -p "$tools"

# need PROGRAM ADVICE
need() {
    command -v "$1" >/dev/null && return
    echo "error: this build needs $1: $2" >&2
    exit 1
}

# fetch NAME COMMAND...: runs COMMAND to fill the folder $tool, unless it has succeeded before.
fetch() {
    tool=$tools/$1
    (
        flock 9
        [[ -e $tool/.complete ]] && exit
        echo "fetching $1 into $tool" >&2
        rm -rf "$tool"
        "${@:2}" >&2
        touch "$tool/.complete"
    ) 9>"$tool.lock"
    PATH=$tool/bin:$PATH
}

# from_pypi PACKAGE VERSION
from_pypi() {
    need python3 "sudo apt install python3-venv"
    fetch "$1-$2" install_wheel "$1==$2"
}

install_wheel() {
    python3 -m venv "$tool"
    "$tool/bin/pip" install --quiet --disable-pip-version-check "$1"
}

# from_npm PACKAGE@VERSION...
from_npm() {
    need npm "install Node.js 20 or later"
    fetch "$(basename "$1")" install_node_packages "$@"
    PATH=$tool/node_modules/.bin:$PATH
}

install_node_packages() {
    npm install --prefix "$tool" --loglevel error --no-audit --no-fund "$@"
}

# Finds or fetches a Rust that builds for WebAssembly, and sets $rust_target. Its
# wasm-component-ld, a linker that writes components, goes on PATH too.
use_rust() {
    local version=1.96.0
    rust_target=wasm32-wasip2
    if [[ -d $(rustc --print target-libdir --target $rust_target 2>/dev/null) ]]; then
        :
    elif command -v micromamba >/dev/null; then
        # conda-forge has no WASI target. A module needs nothing from one.
        rust_target=wasm32-unknown-unknown
        fetch rust-$version micromamba create --yes --quiet --prefix "$tools/rust-$version" \
            --override-channels --channel conda-forge rust=$version rust-std-$rust_target=$version
    else
        need rustup "install rustup or micromamba"
        export RUSTUP_TOOLCHAIN=$version
        rustup --quiet toolchain install $version --no-self-update --profile minimal --target $rust_target
    fi
    PATH=$(dirname "$(rustc --print target-libdir)")/bin:$PATH
}

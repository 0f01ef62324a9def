# One function for each kind of package, for scripts/package. Each makes its file in $out and prints
# the path. They take their files from two trees: $usr for Linux, and $windows for Windows.

summary="MCP server for Inkscape, Blender, GIMP, Krita and LibreOffice"
description="Lets a model run scripts in desktop applications and look at the result.
Each application is reached through a sandboxed WASI module, scripts pass
a guard, and every call goes into a hash-chained audit log."
authors="The LibreModular authors"
licence="MIT OR Apache-2.0"
notices=(LICENSE-APACHE LICENSE-MIT THIRD-PARTY-NOTICES)

make_deb() {
    local root=$scratch/deb architecture file
    architecture=$(dpkg --print-architecture)
    file=$out/${name}_${version}_$architecture.deb
    mkdir -p "$root/DEBIAN"
    cp -a "$usr" "$root"
    # dpkg-shlibdeps would ask for a newer C library: this machine's has moved its symbols.
    cat >"$root/DEBIAN/control" <<CONTROL
Package: $name
Version: $version
Architecture: $architecture
Maintainer: $(git log -1 --format='%an <%ae>' 2>/dev/null || echo "$authors")
Installed-Size: $(du -sk "$usr" | cut -f1)
Depends: libc6 (>= $glibc)
Recommends: $(printf '%s, ' "${inkscape_packages[@]}" | sed 's/, $//')
Suggests: blender, gimp (>= 3), krita, libreoffice, python3-uno, libreoffice-script-provider-python
Section: graphics
Priority: optional
Description: $summary
$(sed 's/^/ /' <<<"$description")
CONTROL
    dpkg-deb --root-owner-group --build "$root" "$file" >/dev/null
    echo "$file"
}

make_tarball() {
    local file=$out/$name-$version-$machine-linux.tar.gz
    tar --create --gzip --file "$file" --directory "$usr/.." --owner=0 --group=0 --sort=name \
        --transform "s,^usr,$name-$version," usr
    echo "$file"
}

make_rpm() {
    local top=$scratch/rpm file=$name-$version-1.$machine.rpm
    mkdir -p "$top/SOURCES"
    cp -a "$usr" "$top/SOURCES"
    cat >"$top/$name.spec" <<SPEC
# The programs are stripped and the man pages compressed already.
%global __os_install_post %nil
%global _build_id_links none
# Every rpm of glibc 2.28's age reads xz.
%global _binary_payload w6.xzdio
Name: $name
Version: $version
Release: 1
Summary: $summary
License: $licence
Recommends: inkscape
Suggests: blender, gimp >= 2:3, krita, libreoffice, libreoffice-pyuno

%description
$description

%install
cp -a %{_sourcedir}/usr %{buildroot}
mv %{buildroot}/usr/share/zsh/vendor-completions %{buildroot}/usr/share/zsh/site-functions

%files
/usr/bin/*
/usr/share/$name
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/zsh/site-functions/*
%doc /usr/share/man/man1/*
%doc /usr/share/doc/$name
SPEC
    # The home folder would bring the builder's own macros and database.
    HOME=$top rpmbuild -bb --quiet --define "_topdir $top" --define "_buildhost localhost" \
        "$top/$name.spec" >&2
    cp "$top/RPMS/$machine/$file" "$out"
    echo "$out/$file"
}

# It holds no Python: an installer puts what is in `scripts` on the environment's PATH as it is.
make_wheel() {
    local root=$scratch/wheel stem=${name//-/_}-$version
    local tag=py3-none-manylinux_${glibc/./_}_$machine info=$root/$stem.dist-info
    install -Dt "$root/$stem.data/scripts" "$usr"/bin/*
    (cd "$doc" && install -Dm644 -t "$info/licenses" "${notices[@]}")
    cat >"$info/WHEEL" <<WHEEL
Wheel-Version: 1.0
Generator: scripts/package
Root-Is-Purelib: false
Tag: $tag
WHEEL
    cat >"$info/METADATA" <<METADATA
Metadata-Version: 2.4
Name: $name
Version: $version
Summary: $summary
License-Expression: $licence
$(printf 'License-File: %s\n' "${notices[@]}")

$description
METADATA
    "$tools/venv/bin/wheel" pack --dest-dir "$out" "$root" >/dev/null
    echo "$out/$stem-$tag.whl"
}

# One bundle for both systems, of which the client picks its own.
make_bundle() {
    local root=$scratch/bundle file=$out/$name-$version-$machine.mcpb platforms='"linux"' overrides=
    install -Dt "$root/bin" "$usr"/bin/*
    (cd "$doc" && cp "${notices[@]}" "$root")
    if [[ -d $windows ]]; then
        cp "$windows"/*.exe "$root/bin"
        platforms+=', "win32"'
        overrides='"win32": {"command": "${__dirname}/bin/'$name'.exe"}'
    fi
    cat >"$root/manifest.json" <<MANIFEST
{
  "manifest_version": "0.3",
  "name": "$name",
  "display_name": "LibreModular",
  "version": "$version",
  "description": "$summary",
  "long_description": "${description//$'\n'/ } It starts with every application disabled: ask the model to use one, and it passes on the command that sets them up.",
  "author": {"name": "$authors"},
  "license": "$licence",
  "server": {
    "type": "binary",
    "entry_point": "bin/$name",
    "mcp_config": {
      "command": "\${__dirname}/bin/$name",
      "args": ["serve"],
      "platform_overrides": {$overrides}
    }
  },
  "tools": [
    {"name": "execute_script", "description": "Runs a Python script in an application"},
    {"name": "get_state", "description": "Describes the document and returns a picture of it"}
  ],
  "compatibility": {"platforms": [$platforms]}
}
MANIFEST
    "$tools/node_modules/.bin/mcpb" pack "$root" "$file" >/dev/null
    echo "$file"
}

make_zip() {
    local file=$out/$name-$version-x86_64-windows.zip
    # zip would add to an archive that is there.
    rm -f "$file"
    (cd "$windows/.." && zip --quiet --recurse-paths -X "$file" "$(basename "$windows")")
    echo "$file"
}

"""The system's applications, dressed as Flatpaks, Snaps and AppImages in a newcomer's home.

A Flatpak here is a real one, run by `flatpak`, whose runtime is links to the system's files. The
other two only imitate what the hub meets: the command, the folders and what the sandbox hides.
"""

import os

from .newcomer import put

RUNTIME = "org.example.Links"
ARCHITECTURE = os.uname().machine
SETTINGS = "alternatives fonts gimp libreoffice python3 xdg".split()


def flatpak(user, identity, program, filesystems=()):
    """Installs it for the user, and returns its command. It cannot see the home folder."""
    runtime, application = user.path / "runtime", user.path / "application"
    put(runtime / "metadata", f"[Runtime]\nname={RUNTIME}\n")
    (runtime / "files").mkdir()
    (runtime / "usr/etc").mkdir(parents=True)
    for name in ("bin", "lib", "lib64", "libexec", "share"):
        (runtime / "usr" / name).symlink_to(f"/run/host/usr/{name}")
    for name in [*SETTINGS, "ld.so.cache"]:
        (runtime / "usr/etc" / name).symlink_to(f"/run/host/etc/{name}")
    reference = f"{RUNTIME}/{ARCHITECTURE}/master"
    places = ";".join(["host-os:ro", "host-etc:ro", *filesystems])
    put(
        application / "metadata",
        f"[Application]\nname={identity}\nruntime={reference}\nsdk={reference}\ncommand=start\n"
        f"[Context]\nshared=network;ipc;\nsockets=x11;\nfilesystems={places};\n",
    )
    put(application / "files/bin/start", f'#!/bin/sh\nexec /usr/bin/{program} "$@"\n', 0o755)
    (application / "export").mkdir()
    # Flatpak needs a system bus, and the machine may have none. The user gets an empty one.
    user.env["DBUS_SYSTEM_BUS_ADDRESS"] = bus = f"unix:path={user.path.parent}/bus"
    user.shell(
        f"set -e; dbus-daemon --session --fork --address={bus}\n"
        "flatpak build-export --runtime repository runtime\n"
        "flatpak build-export --disable-sandbox repository application\n"
        "flatpak remote-add --user --no-gpg-verify own repository\n"
        f"flatpak install --user --noninteractive own {identity}",
        check=True,
    )
    return user.path / ".local/share/flatpak/exports/bin" / identity


def snap(user, name, program, confinement="strict"):
    """A strict one has a home of its own, and is kept from the hidden files in the user's."""
    root = user.path.parent / "snaps"
    put(root / name / "current/meta/snap.yaml", f"name: {name}\nconfinement: {confinement}\n")
    start = f'exec /usr/bin/{program} "$@"'
    if confinement == "strict":
        start = f"""own=$HOME/snap/{name}
mkdir -p "$own/7" "$own/common"
ln -sfn 7 "$own/current"
bwrap --unshare-pid --die-with-parent --dev-bind / / --proc /proc --tmpfs "$HOME" \\
    --bind "$own" "$own" --setenv HOME "$own/7" /usr/bin/{program} "$@"
"""
    (root / "bin").mkdir()
    (root / "bin" / name).symlink_to(put(root / "snap", f"#!/bin/sh\n{start}\n", 0o755))
    return root / "bin" / name


def appimage(user, file, program):
    """Nothing lies beside it, and it runs only where it could make a mount."""
    script = f'#!/bin/sh\nunshare -Um true && exec /usr/bin/{program} "$@"\n'
    return put(user.path / "Applications" / file, script, 0o755)

"""In the place of inkscape.exe, by which the hub finds inkex and its Python. It draws nothing."""

import sys

if sys.argv[1:] != ["--version"]:
    sys.exit("the tests have no Inkscape for Windows")
print("Inkscape 1.4")

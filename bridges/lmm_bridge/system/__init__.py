"""All that the core and the adapters ask of the operating system.

A back end supplies the names below, which `unix.py` explains. Besides, a script's own process
comes from `forks.py` where `CAN_FORK` is true, and from `families.py` elsewhere.
"""

import os
import sys
from typing import TYPE_CHECKING

if sys.platform == "win32":
    from . import windows as _os
# The variable lets Linux run the back end of macOS, in order to test it.
elif sys.platform == "linux" and (
    TYPE_CHECKING or os.environ.get("LIBREMODULAR_BRIDGE_SYSTEM") != "macos"
):
    from . import linux as _os
else:
    from . import macos as _os

CAN_FORK: bool = _os.CAN_FORK
describe_exit = _os.describe_exit

# Waiting
Wakeup = _os.Wakeup
wait = _os.wait
has_no_writer = _os.has_no_writer

# Sockets
adopt_socket = _os.adopt_socket
prepare_socket = _os.prepare_socket
send = _os.send

# Files and the environment
config_folder = _os.config_folder
open_to_read = _os.open_to_read
require_readable = _os.require_readable
require_writable = _os.require_writable
sync_file = _os.sync_file
replace_file = _os.replace_file
written_at = _os.written_at
file_identity = _os.file_identity
folded_name = _os.folded_name
set_variable = _os.set_variable

# Interrupting the main thread
INTERRUPT_ENDS_SLEEP: bool = _os.INTERRUPT_ENDS_SLEEP
catch_interrupts = _os.catch_interrupts
interrupt = _os.interrupt
claim_interrupts = _os.claim_interrupts

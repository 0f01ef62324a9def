"""What can come between opening a file and saving it."""

import contextlib
import os
import signal

from harness import PATIENCE_S, descendants, is_running, wait_until

ENDLESS = "print('spoiled', flush=True)\nimport time\nwhile True:\n    time.sleep(0.01)"


def trial(desk, interruption):
    """Opens, edits and saves every file of the desk, and returns what was saved."""
    # The last trial's hub is still warm, unless that trial failed or needs other settings.
    if interruption is idle_stop:
        desk.restart_hub(idle_stop_s=1)
    desk.lay_out()
    desk.run_on_all("open")
    if interruption is restart_before_the_edit:
        interruption(desk)
    desk.run_on_all("edit")
    if interruption is not restart_before_the_edit:
        interruption(desk)
    desk.look()
    saved = desk.save_and_close()
    if interruption is idle_stop:
        desk.restart_hub()
    return saved


def none(desk):
    pass


def idle_stop(desk):
    wait_until(lambda: not descendants(desk.hub.pid), "the idle stop")


def restart(desk):
    desk.restart_hub()


def restart_before_the_edit(desk):
    desk.restart_hub()


def hand_over(desk):
    first = desk.hub
    desk.start_hub()
    desk.look()
    assert first.close() == 0


def kill_after_a_checkpoint(desk):
    await_checkpoint(desk.home, desk.target)
    family = descendants(desk.hub.pid)
    assert family
    # The first is the supervisor.
    for pid in family[1:]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, family)), "the application to end")


def failed_script(desk):
    for file in desk.formats:
        answer = desk.attempt(desk.script(file, "wreck") + "raise KeyError('half done')")
        assert answer["status"] == "error" and "half done" in answer["error"]["message"], answer


def deadline(desk):
    for file in desk.formats:
        seconds, answer = 0.5, {"stdout": ""}
        # On a loaded machine the deadline may come before the change.
        while "spoiled" not in answer["stdout"]:
            assert seconds < PATIENCE_S, answer
            seconds *= 2
            answer = desk.attempt(desk.script(file, "spoil") + ENDLESS, timeout_s=seconds)
            assert answer["status"] in ("timeout", "busy"), answer


ALL = [
    failed_script,
    deadline,
    restart,
    restart_before_the_edit,
    hand_over,
    kill_after_a_checkpoint,
    idle_stop,
]


def unsaved_scripts(home, target):
    """The count that the hub keeps in the target's lock file, for the next hub to report."""
    locks = home.work_dir(target).parents[1].glob(f"locks/{target}.*.lock")
    return sum(int(lock.read_text().split()[-1]) for lock in locks)


def await_checkpoint(home, target):
    wait_until(lambda: not unsaved_scripts(home, target), "a checkpoint")

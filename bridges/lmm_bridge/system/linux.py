"""Linux."""

from .unix import *  # noqa: F403

CAN_FORK = True

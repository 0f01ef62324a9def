"""Many mixed calls from four hubs, while things are killed and cut. `scripts/soak` runs it."""

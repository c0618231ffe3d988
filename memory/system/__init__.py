"""What mem needs from outside itself: the clock, the disk, git, the OS keyring and a Postgres connection."""

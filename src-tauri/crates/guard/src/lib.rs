//! Starts and ends process trees, and is the dead-man switch.

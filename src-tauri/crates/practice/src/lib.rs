//! The practice fleet: agents, tool servers and a scripted model.

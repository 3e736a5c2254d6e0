"""Rules of thumb for agents: what to store, when to ask, and what to watch."""

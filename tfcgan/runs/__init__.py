"""The run folder and the verbs that write or read it."""

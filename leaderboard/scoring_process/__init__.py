"""The processes in which metrics run. They never open the database, and are stopped at a limit of time or memory."""

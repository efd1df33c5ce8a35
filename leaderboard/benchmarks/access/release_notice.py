"""What is said of the release of systems' outputs, by the site and by commands that load no more of it."""

RELEASE_NOTICE = (
    "Once a task's gold is published, the outputs that were uploaded to it are released too, under their teams' names: "
    "anyone can read them, and the organisers' archive holds them."
)
LEFT_OUT = "Left out, and so missing from the rebuilt boards:"
"""How the line of a release's README begins that counts the uploads of teams that were not told."""

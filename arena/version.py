"""arena's version. It is here because reading the installed metadata would slow a command's start."""

VERSION = "0.3.0"

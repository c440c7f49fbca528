"""ELG+: routes built by joining fragments, under a global and a local policy."""

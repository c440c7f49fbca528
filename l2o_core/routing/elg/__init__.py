"""POMO and ELG as published: routes built one node after another."""

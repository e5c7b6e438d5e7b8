"""For each format of settings file, how to put one version's runner's part in another."""

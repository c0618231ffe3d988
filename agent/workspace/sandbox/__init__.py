"""Running commands where they can change only the work tree and a temporary folder, and can't reach the network."""

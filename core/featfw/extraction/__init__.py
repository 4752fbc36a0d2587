"""From images to descriptor blocks, on this machine's cores or on a cluster."""

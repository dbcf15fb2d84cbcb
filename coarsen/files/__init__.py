"""Where bytes live: paths and URLs, folders, archives, compression and safe writing."""
